# Build logs, and the verdict of `check build.log --gpu sm_90` on each.
# The verdicts follow what Nsight Compute 2025.3.1 showed on an H200 for builds of the same kind.
#   exit   the exit status          rules  every rule that fires
#   args   further arguments        files  other files in the folder

# Spellings that give lines.
- {name: short, exit: 0, rules: [], log: nvcc -arch=sm_90 -lineinfo saxpy.cu -o app}
- {name: long, exit: 0, rules: [], log: nvcc --gpu-architecture sm_90 --generate-line-info -c saxpy.cu}
- {name: host-debug-too, exit: 0, rules: [], log: nvcc -arch=sm_90 -O0 -g -lineinfo -c saxpy.cu}
- {name: optimized-debug, exit: 0, rules: [], log: nvcc -arch=sm_90 -dopt=on -G -c saxpy.cu}
- {name: front-end, exit: 0, rules: [], log: nvcc -arch=sm_90 -Xcicc -generate-line-info -c saxpy.cu}
- {name: also-to-ptxas, exit: 0, rules: [], log: nvcc -arch=sm_90 -lineinfo -Xptxas -lineinfo -c saxpy.cu}
- {name: harmless-options, exit: 0, rules: [], log: nvcc -arch=sm_90 -lineinfo --use_fast_math -src-in-ptx -Xfatbin -compress-all -c saxpy.cu}
- {name: unknown-option, exit: 0, rules: [], log: nvcc -arch=sm_90 -lineinfo --option-of-a-later-toolkit -c saxpy.cu}

# No flag.
- {name: plain, exit: 1, rules: [missing-lineinfo], log: nvcc -arch=sm_90 -O3 saxpy.cu -o app}
- {name: host-debug-alone, exit: 1, rules: [missing-lineinfo], log: nvcc -arch=sm_90 -g -c saxpy.cu}
- {name: source-in-ptx-alone, exit: 1, rules: [missing-lineinfo], log: nvcc -arch=sm_90 -src-in-ptx -c saxpy.cu}
- {name: cpp-as-cuda, exit: 1, rules: [missing-lineinfo], log: nvcc -arch=sm_90 -x cu -c saxpy.cpp}
- {name: cubin-module, exit: 1, rules: [missing-lineinfo], log: nvcc -arch=sm_90 -cubin saxpy.cu}
- name: cmake-style
  exit: 1
  rules: [missing-lineinfo]
  log: /usr/local/cuda/bin/nvcc -forward-unknown-to-host-compiler -O2 -g "--generate-code=arch=compute_90,code=[compute_90,sm_90]" -MD -MT saxpy.o -MF saxpy.o.d -x cu -c saxpy.cu -o saxpy.o

# The flag is there and does nothing.
- {name: linfo, exit: 1, rules: [misspelled-lineinfo], log: nvcc -arch=sm_90 -linfo -c saxpy.cu}
- {name: camel-case, exit: 1, rules: [misspelled-lineinfo], log: nvcc -arch=sm_90 -lineInfo -c saxpy.cu}
- {name: to-host, exit: 1, rules: [misrouted-lineinfo], log: nvcc -arch=sm_90 -Xcompiler -lineinfo -c saxpy.cu}
- {name: to-host-in-list, exit: 1, rules: [misrouted-lineinfo], log: "nvcc -arch=sm_90 -Xcompiler=-fPIC,-lineinfo -c saxpy.cu"}
- {name: to-host-quoted, exit: 1, rules: [misrouted-lineinfo], log: nvcc -arch sm_90 --compiler-options "-Wall -lineinfo" -c saxpy.cu}
- {name: to-ptxas, exit: 1, rules: [misrouted-lineinfo], log: nvcc -arch=sm_90 -Xptxas -lineinfo -c saxpy.cu}
- {name: eaten-as-value, exit: 1, rules: [misrouted-lineinfo], log: nvcc -arch=sm_90 -I -lineinfo -c saxpy.cu}
- {name: suppressed, exit: 1, rules: [suppressed-lineinfo], log: nvcc -arch=sm_90 -lineinfo -Xptxas --suppress-debug-info -c saxpy.cu}

# Lines beside unoptimised code.
- {name: device-debug, exit: 0, rules: [unoptimized-device-code], log: nvcc -arch=sm_90 -G -O3 -c saxpy.cu}
- {name: ptxas-o0, exit: 0, rules: [unoptimized-device-code], log: nvcc -arch=sm_90 -lineinfo -Xptxas -O0 -c saxpy.cu}
- {name: cicc-o0, exit: 0, rules: [unoptimized-device-code], log: nvcc -arch=sm_90 -lineinfo -Xcicc -O0 -c saxpy.cu}
- {name: fast-compile, exit: 0, rules: [unoptimized-device-code], log: nvcc -arch=sm_90 -lineinfo --Ofast-compile=max -c saxpy.cu}
- {name: debug-first, exit: 0, rules: [debug-overrides-lineinfo], log: nvcc -arch=sm_90 -G -lineinfo -c saxpy.cu}
- {name: debug-last, exit: 0, rules: [debug-overrides-lineinfo], log: nvcc -arch=sm_90 -lineinfo --device-debug -c saxpy.cu}

# Flags from elsewhere, and shell syntax.
- {name: env-append, exit: 0, rules: [], log: NVCC_APPEND_FLAGS=-lineinfo nvcc -arch=sm_90 -c saxpy.cu}
- {name: env-prepend, exit: 0, rules: [debug-overrides-lineinfo], log: NVCC_PREPEND_FLAGS=-G nvcc -arch=sm_90 -lineinfo -c saxpy.cu}
- {name: env-ptxas, exit: 1, rules: [suppressed-lineinfo], log: PTXAS_FLAGS=--suppress-debug-info nvcc -arch=sm_90 -lineinfo -c saxpy.cu}
- {name: env-ocg, exit: 1, rules: [suppressed-lineinfo], log: "export OCG_FLAGS=--suppress-debug-info\nnvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: env-ocg-loses, exit: 0, rules: [], log: "export OCG_FLAGS=-O0 PTXAS_FLAGS=-O3\nnvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: env-ptxas-quoted, exit: 1, rules: [suppressed-lineinfo], log: "export PTXAS_FLAGS='\"--suppress-debug-info\"'\nnvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: env-ptxas-options-file, exit: 1, rules: [suppressed-lineinfo], log: "echo --suppress-debug-info > f\nexport PTXAS_FLAGS='-optf f'\nnvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: passed-on-options-file, exit: 1, rules: [suppressed-lineinfo], log: "echo --suppress-debug-info > f\nnvcc -arch=sm_90 -lineinfo -Xptxas -optf=f -c saxpy.cu"}
- {name: env-ptxas-wins, exit: 0, rules: [unoptimized-device-code], log: "export PTXAS_FLAGS=-O0\nnvcc -arch=sm_90 -Xptxas -O3 -lineinfo -c saxpy.cu"}
- {name: env-ptxas-traced, exit: 1, rules: [suppressed-lineinfo], log: "+ PTXAS_FLAGS=--suppress-debug-info\n+ nvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: env-ptxas-unexported, exit: 0, rules: [], log: "$ PTXAS_FLAGS=--suppress-debug-info\n$ nvcc -arch=sm_90 -lineinfo -c saxpy.cu"}
- {name: env-cicc, exit: 0, rules: [unoptimized-device-code], log: NVVM_FLAGS=-O0 nvcc -arch=sm_90 -lineinfo -c saxpy.cu}
- name: env-export
  exit: 0
  rules: []
  log: |
    export NVCC_APPEND_FLAGS="-O3 -lineinfo"
    nvcc -arch=sm_90 -c saxpy.cu
- name: env-prefix-lasts-one-command
  exit: 1
  rules: [missing-lineinfo]
  log: NVCC_APPEND_FLAGS=-lineinfo nvcc -arch=sm_90 -c saxpy.cu; nvcc -arch=sm_90 -c scale.cu
- name: options-file
  exit: 0
  rules: []
  files: {gpu/cuda.rsp: -lineinfo -O3}
  log: cd gpu && nvcc -arch=sm_90 -optf cuda.rsp -c saxpy.cu 2>&1 | tee errors.txt
- name: continuation
  exit: 0
  rules: []
  log: |
    nvcc -arch=sm_90 \
      -lineinfo -c saxpy.cu

# Architectures.
- {name: default-arch, exit: 0, rules: [default-arch, jit-compiled], args: [--cuda, "12.9"], log: nvcc -lineinfo -c saxpy.cu}
- {name: older-arch, exit: 0, rules: [jit-compiled], log: nvcc -arch=sm_80 -lineinfo -c saxpy.cu}
- {name: virtual-arch, exit: 0, rules: [jit-compiled], log: nvcc -arch=compute_90 -lineinfo -c saxpy.cu}
- {name: maxwell, exit: 0, rules: [jit-compiled], log: nvcc -arch=sm_50 -lineinfo -c saxpy.cu}
- {name: newer-arch, exit: 1, rules: [no-code-for-gpu], log: nvcc -arch=sm_100 -lineinfo -c saxpy.cu}
- {name: last-arch-wins, exit: 0, rules: [], log: nvcc -arch=sm_100 -arch=sm_90 -lineinfo -c saxpy.cu}
- {name: all-major, exit: 0, rules: [], log: nvcc -arch=all-major -lineinfo -c saxpy.cu}
- {name: older-sass-only, exit: 1, rules: [no-code-for-gpu], log: "nvcc -gencode arch=compute_80,code=sm_80 -lineinfo -c saxpy.cu"}
- {name: arch-specific, exit: 0, rules: [], log: "nvcc -gencode=arch=compute_90a,code=sm_90a -lineinfo -c saxpy.cu"}
- {name: arch-and-code, exit: 0, rules: [], log: "nvcc -arch=compute_80 -code=sm_80,sm_90 -lineinfo -c saxpy.cu"}

# Commands that nvcc refuses.
- {name: lto-debug, exit: 1, rules: [rejected-flags], log: nvcc -arch=sm_90 -G -dlto -dc saxpy.cu}
- {name: lto-optimized-debug, exit: 0, rules: [separate-linking-drops-ptx], log: nvcc -arch=sm_90 -G -dopt=on -dlto -dc saxpy.cu}
- {name: debug-ptxas-o3, exit: 1, rules: [rejected-flags], log: nvcc -arch=sm_90 -G -Xptxas -O3 -c saxpy.cu}
- {name: arch-without-prefix, exit: 1, rules: [rejected-flags], log: nvcc -arch=90 -lineinfo -c saxpy.cu}
- {name: code-older-than-arch, exit: 1, rules: [rejected-flags], log: nvcc -arch=compute_90 -code=sm_80 -lineinfo -c saxpy.cu}
- {name: gencode-without-code, exit: 1, rules: [rejected-flags], log: nvcc -gencode arch=compute_90 -lineinfo -c saxpy.cu}
- {name: lto-gencode, exit: 1, rules: [rejected-flags], log: "nvcc -gencode arch=compute_90,code=sm_90 -dlto -lineinfo -dc saxpy.cu"}
- {name: arch-too-new, exit: 1, rules: [rejected-flags], args: [--cuda, "12.1"], log: nvcc -arch=sm_100 -lineinfo -c saxpy.cu}
- {name: arch-too-old, exit: 1, rules: [rejected-flags], args: [--cuda, "13.0"], log: nvcc -arch=sm_50 -lineinfo -c saxpy.cu}
- {name: option-too-new, exit: 1, rules: [rejected-flags], args: [--cuda, "12.1"], log: nvcc -arch=sm_90 -lineinfo --compress-mode=size -c saxpy.cu}

# Compiles joined to their links.
- name: link-needs-nothing
  exit: 0
  rules: []
  log: |
    nvcc -arch=sm_90 -lineinfo -c main.cu scale.cu
    nvcc main.o scale.o -o app
- name: link-only
  exit: 1
  rules: [link-only-lineinfo]
  log: |
    nvcc -arch=sm_90 -c main.cu scale.cu
    nvcc -arch=sm_90 -lineinfo main.o scale.o -o app
- name: one-file-left-out
  exit: 1
  rules: [missing-lineinfo]
  log: |
    nvcc -arch=sm_90 -lineinfo -c main.cu
    nvcc -arch=sm_90 -c scale.cu
    nvcc -arch=sm_90 main.o scale.o -o app
- {name: rdc-off, exit: 0, rules: [], log: nvcc -arch=sm_90 -rdc=false -lineinfo saxpy.cu -o app}
- {name: rdc-one-step, exit: 0, rules: [separate-linking-drops-ptx], log: nvcc -arch=sm_90 -rdc=true -lineinfo main.cu scale.cu -o app}
- name: rdc-link-without-arch
  exit: 0
  rules: [device-link-arch-mismatch, separate-linking-drops-ptx]
  log: |
    nvcc -arch=sm_90 -lineinfo -dc main.cu scale.cu
    nvcc main.o scale.o -o app
- name: rdc-link-compiles-older-ptx
  exit: 0
  rules: [separate-linking-drops-ptx]
  log: |
    nvcc -arch=sm_80 -lineinfo -dc main.cu scale.cu
    nvcc -arch=sm_90 main.o scale.o -o app
- name: lto-compile-only
  exit: 0
  rules: [separate-linking-drops-ptx]
  log: |
    nvcc -arch=sm_90 -dlto -lineinfo -dc caller.cu callee.cu
    nvcc -arch=sm_90 -dlto caller.o callee.o -o app
- name: lto-link-only
  exit: 1
  rules: [link-only-lineinfo]
  log: |
    nvcc -arch=sm_90 -dlto -dc caller.cu callee.cu
    nvcc -arch=sm_90 -dlto -lineinfo caller.o callee.o -o app

# ptxas and clang.
- name: ptxas-keeps-lines
  exit: 0
  rules: []
  log: |
    nvcc -arch=sm_90 -lineinfo -ptx saxpy.cu
    ptxas -arch=sm_90 saxpy.ptx -o saxpy.cubin
- {name: clang-line-tables, exit: 0, rules: [], log: clang++ --cuda-gpu-arch=sm_90 -O2 -gline-tables-only -c saxpy.cu}
- {name: clang-g, exit: 0, rules: [], log: clang++ --cuda-gpu-arch=sm_90 -O2 -g -c saxpy.cu}
- {name: clang-g-unoptimized, exit: 0, rules: [unoptimized-device-code], log: clang++ --cuda-gpu-arch=sm_90 -g -c saxpy.cu}
- {name: clang-plain, exit: 1, rules: [missing-lineinfo], log: clang++ --cuda-gpu-arch=sm_90 -O2 -c saxpy.cu}
- {name: clang-nvcc-spelling, exit: 1, rules: [misspelled-lineinfo], log: clang++ --cuda-gpu-arch=sm_90 -O2 -lineinfo -c saxpy.cu}
- {name: clang-to-ptxas, exit: 1, rules: [misrouted-lineinfo], log: clang++ --cuda-gpu-arch=sm_90 -O2 -Xcuda-ptxas -lineinfo -c saxpy.cu}

# What nvcc 13.5, clang 23, ncu 2026.1 and nvdisasm 13.5 were seen to do.
- {name: to-tile-assembler, exit: 1, rules: [misrouted-lineinfo], log: nvcc -std=c++20 -enable-tile -arch=sm_90 -Xtileiras -lineinfo -c saxpy.cu}
- {name: specific-to-portable, exit: 1, rules: [rejected-flags], log: "nvcc -lineinfo -gencode arch=compute_90a,code=sm_90 -c saxpy.cu"}
- {name: new-driver-has-no-ptx, exit: 1, rules: [no-code-for-gpu], log: clang++ --offload-new-driver --offload-arch=sm_80 -O2 -gline-tables-only -c saxpy.cu}
- {name: removed-arch, exit: 1, rules: [no-code-for-gpu], log: "clang++ -O2 -gline-tables-only --offload-arch=sm_80,sm_90 --no-offload-arch=sm_90 --no-cuda-include-ptx=all -c saxpy.cu"}
- {name: lines-for-another-arch, exit: 1, rules: [missing-lineinfo], log: "clang++ -O2 --offload-arch=sm_80,sm_90 -Xarch_sm_80 -gline-tables-only -c saxpy.cu"}
- {name: ncu-switch, exit: 0, rules: [], log: ncu --set full -o report --print-rule-details --import-source yes ./app}
- {name: life-ranges, exit: 0, rules: [disassembly-without-lines], log: nvdisasm -g -plr a.cubin}
