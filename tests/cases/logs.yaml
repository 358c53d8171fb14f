# Build logs in the shapes that tools print, and what `check build.log` makes of each.
#   compiles  distinct device compiles     exit  the exit status
#   reason    why a part is unchecked      says  a part of the report

# Prefixes and launchers.
- {name: gitlab, compiles: 1, exit: 1, log: "2026-03-02T09:14:07.12Z 01O \e[32;1m$ nvcc -c a.cu\e[0;m"}
- {name: jenkins, compiles: 1, exit: 1, log: "[2026-03-02T09:14:07.123Z] [linux] + nvcc -c a.cu"}
- {name: nix, compiles: 1, exit: 1, log: "sim> [1/2] /nix/store/ab-cuda/bin/nvcc -c a.cu"}
- {name: conda, compiles: 1, exit: 1, log: " │ │ [1/2] $BUILD_PREFIX/bin/nvcc -c a.cu -o a.o"}
- {name: job-called-test, compiles: 1, exit: 1, log: "test\tRun make\t2026-03-02T09:14:07Z nvcc -c a.cu"}
- {name: dockerfile, compiles: 1, exit: 1, log: "#5 [2/3] RUN nvcc a.cu"}
- {name: prompt, compiles: 1, exit: 1, log: "(base) me@box:~/it's$ nvcc a.cu"}
- {name: root-prompt, compiles: 1, exit: 1, log: "root@box:/src# nvcc a.cu"}
- {name: unknown-launcher, compiles: 1, exit: 1, log: "/opt/bin/timed --quiet nvcc -c a.cu"}
- {name: inline-shell, compiles: 1, exit: 1, log: '[1/1] /bin/sh -c "cd x && nvcc -c a.cu"'}
- {name: two-on-a-line, compiles: 2, exit: 1, log: "nvcc -lineinfo -c a.cu && nvcc -c b.cu"}
- {name: clang, compiles: 1, exit: 1, log: "[1/1] clang++ -O2 -x cuda --cuda-gpu-arch=sm_80 -c a.cpp"}
- {name: redraws, compiles: 2, exit: 1, log: "\r[1/2] nvcc -c a.cu\e[K\r[2/2] nvcc -lineinfo -c b.cu\e[K\n"}
- {name: cargo, compiles: 1, exit: 1, log: '  running: cd "/p" && env -u X LC_ALL="C" "nvcc" "-c" "a.cu"'}
- name: libtool
  compiles: 1
  exit: 1
  log: |
    /bin/bash ../libtool --tag=CC --mode=compile nvcc -c a.cu -o a.lo
    libtool: compile:  nvcc -c a.cu -o .libs/a.o

# Python.
- {name: list, compiles: 1, exit: 1, log: "subprocess.CalledProcessError: Command '['/c/nvcc', '-c', PosixPath('a.cu')]' returned non-zero exit status 1."}
- {name: string, compiles: 1, exit: 1, log: "subprocess.CalledProcessError: Command 'nvcc -c a.cu' returned non-zero exit status 1."}
- {name: list-repeats, compiles: 1, exit: 1, log: "nvcc -c a.cu\nError: Command '['nvcc', '-c', 'a.cu']' died"}
- {name: source-line, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\n    run(['nvcc', '-c', 'b.cu', *flags])"}

# Windows.
- {name: unquoted-path, compiles: 1, exit: 1, log: '1>  C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v12.4\bin\nvcc.exe -c src\a.cu -o a.obj'}
- {name: cmd-prompt, compiles: 1, exit: 0, log: "C:\\dev>nvcc -c src\\a.cu ^\r\nMore? -lineinfo\r\n"}
- {name: cmd-inline, compiles: 1, exit: 0, log: '[1/1] cmd.exe /C "cd /D C:\b && C:\CUDA\bin\nvcc.exe -c ..\a.cu -lineinfo"'}

# Variables and folders.
- {name: exported, compiles: 1, exit: 0, log: "12:00 $ export NVCC_APPEND_FLAGS='-O3 -lineinfo'\nnvcc -c a.cu"}
- {name: unset, compiles: 2, exit: 1, log: "export NVCC_APPEND_FLAGS=-lineinfo\nnvcc -c a.cu\nunset NVCC_APPEND_FLAGS\nnvcc -c a.cu"}
- {name: not-exported, compiles: 1, exit: 1, log: "$ NVCC_APPEND_FLAGS=-lineinfo\n$ nvcc -c a.cu"}
- {name: traced, compiles: 1, exit: 0, log: "+ NVCC_APPEND_FLAGS=-lineinfo\n+ nvcc -c a.cu"}
- {name: traced-once, compiles: 2, exit: 1, log: "+ NVCC_APPEND_FLAGS=-lineinfo\n+ nvcc -c a.cu\n+ nvcc -c b.cu"}
- {name: traced-with-others, compiles: 1, exit: 0, log: "+ NVCC_APPEND_FLAGS=-lineinfo\n+ A=1\n+ make\nnvcc -c a.cu"}
- {name: set-for-one-make, compiles: 2, exit: 1, log: "$ NVCC_APPEND_FLAGS=-lineinfo make\nnvcc -c a.cu\n$ make -B\nnvcc -c a.cu"}
- {name: cd-lasts-a-line, compiles: 1, exit: 1, log: "cd x && nvcc -c a.cu\ncd x && nvcc -c a.cu"}
- name: make-folders
  compiles: 2
  exit: 1
  log: |
    nvcc -c a.cu
    make[1]: Entering directory '/p/x'
    nvcc -c a.cu
    make[1]: Leaving directory '/p/x'
    nvcc -c a.cu

# Broken lines.
- {name: docker-backslash, compiles: 1, exit: 0, log: "#8 9.99 nvcc -c \\\n#8 10.01   -lineinfo a.cu"}
- {name: wrapped-at-blanks, compiles: 1, exit: 0, log: "  nvcc -O3 -c\n  a.cu -o a.o\n  -lineinfo\n  ninja: build stopped."}
- {name: wrapped-in-flag, compiles: 0, exit: 2, reason: damaged, log: "nvcc -c a.cu -line\ninfo -o a.o"}
- name: wrapped-at-80
  compiles: 1
  exit: 0
  log: |
    nvcc -c a.cu -I/0123456789/0123456789/0123456789/0123456789/0123456789/012 -line
    info -o a.o
- {name: wrapped-before-host-compiler, compiles: 1, exit: 0, log: "  nvcc -c a.cu -ccbin\n  /usr/bin/g++ -lineinfo"}
- {name: host-command-follows, compiles: 1, exit: 1, log: "nvcc -c a.cu\ng++ -lineinfo -c b.cpp\n-- Done"}
- {name: elided, compiles: 0, exit: 2, reason: damaged, log: "nvcc -O3 ... -c a.cu"}
- {name: elided-in-word, compiles: 0, exit: 2, reason: damaged, log: "[1/2] nvcc -lineinfo -I/us...c a.cu"}
- {name: cut-after-option, compiles: 0, exit: 2, reason: damaged, log: "nvcc -c a.cu -o"}
- {name: cut-before-source, compiles: 1, exit: 2, reason: damaged, log: "nvcc -lineinfo -c a.cu\nnvcc -O3 -gencode arch=compute_80,code=sm_80 -I/us"}
- {name: cut-at-backslash, compiles: 0, exit: 2, reason: damaged, log: "nvcc -c a.cu \\\n"}
- {name: variadic-macro, compiles: 1, exit: 1, log: "nvcc '-DLOG(...)=' -c a.cu"}

# Not commands.
- name: talk
  compiles: 1
  exit: 0
  log: |
    cmake -DCMAKE_CUDA_COMPILER=nvcc -S . -B build
    -- Check for working CUDA compiler: /usr/bin/nvcc - skipped
    /usr/bin/nvcc -c /b/CMakeFiles/CMakeScratch/TryCompile-x/src.cu -o cmTC_1.dir/src.cu.o
    nvcc -v CMakeCUDACompilerId.cu
    -- Found CUDA /usr/lib/libcudart.so
       12 | // nvcc -c b.cu -o b
    + echo nvcc -c b.cu -o b.o
    # nvcc -c b.cu
    Please compile with nvcc -c b.cu
    hint: nvcc -c b.cu -o b.o
    nvcc warning : b.cu was compiled twice
    nvcc -G is slow for b.cu
    nvcc -v -lineinfo -c a.cu
    #$ gcc -E -x c++ "a.cu" -o "/tmp/tmpxft_1.ii"
    #$ ptxas -arch=sm_90 "a.ptx" -o "a.cubin"
    ptxas info    : 0 bytes gmem
    a.cu(3): warning #177-D: variable "x" was declared
    make: *** [Makefile:3: a.cu.o] Error 1
- {name: toolkit, compiles: 1, exit: 1, says: rejected-flags, log: "Cuda compilation tools, release 13.0, V13.0.88\nnvcc -arch=sm_60 -lineinfo -c a.cu"}
- {name: cmake-toolkit, compiles: 1, exit: 1, says: rejected-flags, log: "-- The CUDA compiler identification is NVIDIA 13.0.88\nnvcc -arch=sm_60 -lineinfo -c a.cu"}

# Hidden commands.
- name: partly-quiet
  compiles: 1
  exit: 2
  reason: hidden-commands
  says: y.dir/a.cu.o
  log: |
    [1/2] Building CUDA object CMakeFiles/y.dir/a.cu.o
    [2/2] Building CUDA object CMakeFiles/x.dir/a.cu.o
    nvcc -lineinfo -c a.cu -o CMakeFiles/x.dir/a.cu.o
- {name: announced-and-shown, compiles: 1, exit: 0, log: "  NVCC  a.o\nCompiling src/a.cu\nnvcc -lineinfo -c src/a.cu"}
- {name: find-cuda, compiles: 0, exit: 2, reason: hidden-commands, says: --verbose, log: "[ 5%] Building NVCC (Device) object x_generated_a.cu.o"}
- {name: kbuild-style, compiles: 0, exit: 2, reason: hidden-commands, says: V=1, log: "  NVCC    a.o"}
- {name: compiling, compiles: 0, exit: 2, reason: hidden-commands, says: V=1, log: "Compiling  a.cu   > /b/a.o"}
- {name: msbuild, compiles: 0, exit: 2, reason: hidden-commands, says: msbuild, log: '  Compiling CUDA source file ..\a.cu...'}
- {name: bazel, compiles: 0, exit: 2, reason: hidden-commands, says: --subcommands, log: "[3 / 9] Compiling ops/a.cu.cc; 4s local"}
- {name: pip, compiles: 0, exit: 2, reason: hidden-commands, says: pip install -v, log: "  Building wheel for ops (setup.py) ... done"}
- {name: pip-quiet-beside-make, compiles: 1, exit: 2, reason: hidden-commands, says: "`ops`", log: "nvcc -lineinfo -c a.cu\n  Building wheel for ops (setup.py) ... done\n  Created wheel for ops: filename=ops-1-cp311-cp311-linux_x86_64.whl size=9"}
- {name: pip-quiet-editable, compiles: 1, exit: 2, reason: hidden-commands, says: "`ops`", log: "nvcc -lineinfo -c a.cu\n  Building editable for ops (pyproject.toml) ... done\n  Created wheel for ops: filename=ops-1-0.editable-cp311-cp311-linux_x86_64.whl size=9"}
- {name: cmake-under-pip, compiles: 0, exit: 2, reason: hidden-commands, says: "`VERBOSE=1` in the environment", log: "Running command Building wheel for b (pyproject.toml)\n[1/2] Building CUDA object CMakeFiles/b.dir/b.cu.o"}
- {name: up-to-date, compiles: 0, exit: 2, reason: no-cuda, says: log of a full rebuild, log: "ninja: no work to do."}
- {name: pip-build-tool, compiles: 1, exit: 0, says: "`dep` compiles no CUDA", log: "    Building wheel for dep (setup.py): started\n    Created wheel for dep: filename=dep-1-cp311-cp311-linux_x86_64.whl\n  Running command Building wheel for a (setup.py)\n  nvcc -lineinfo -c a.cu\n  Created wheel for a: filename=a-1-cp311-cp311-linux_x86_64.whl"}
- {name: pip-after-failed-wheel, compiles: 1, exit: 2, reason: hidden-commands, says: "of `b` ran", log: "Running command Building wheel for a (setup.py)\nnvcc -lineinfo -c a.cu\nBuilding wheel for a (setup.py) ... error\nBuilding wheel for b (setup.py) ... done\nCreated wheel for b: filename=b-1-cp311-cp311-linux_x86_64.whl"}
- {name: pip-pure-wheel, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\n  Building wheel for tool (setup.py) ... done\n  Created wheel for tool: filename=tool-1-py3-none-any.whl size=9"}
- name: pip-second-package-hides-cuda
  compiles: 1
  exit: 2
  reason: hidden-commands
  says: "of `b` ran"
  log: |
    Running command Building wheel for a (pyproject.toml)
    nvcc -lineinfo -shared a.cu -o a.so
    Created wheel for a: filename=a-1.0-cp311-cp311-linux_x86_64.whl size=322375
    Running command Building wheel for b (pyproject.toml)
    -- The CUDA compiler identification is NVIDIA 12.9.86
    Created wheel for b: filename=b-1.0-cp311-cp311-linux_x86_64.whl size=211959
- name: pip-second-package-shows-no-cuda
  compiles: 1
  exit: 0
  says: "`b` compiles no CUDA"
  log: |
    Running command Building wheel for a (pyproject.toml)
    nvcc -lineinfo -shared a.cu -o a.so
    Created wheel for a: filename=a-1.0-cp311-cp311-linux_x86_64.whl size=322375
    Running command python setup.py bdist_wheel
    gcc -shared b.c -o b.so
    Building wheel for b (setup.py) ... done
    Created wheel for b: filename=b-1.0-cp311-cp311-linux_x86_64.whl size=211959
- name: cargo-other-crates-hide-cuda
  compiles: 1
  exit: 2
  reason: hidden-commands
  says: "of `silent`, `viacc` ran"
  log: |
    [shown 0.1.0] cargo::rerun-if-changed=src/shown.cu
    [shown 0.1.0] nvcc -lineinfo -ptx src/shown.cu -o shown.ptx
    [silent 0.1.0] cargo::rerun-if-changed=src/silent.cu
    [viacc 0.1.0] NVCC = None
- {name: cargo-quiet, compiles: 0, exit: 2, reason: hidden-commands, says: CC_ENABLE_DEBUG_OUTPUT, log: "[k 0.1.0] cargo:rerun-if-changed=a.cu"}
- {name: unknown-wrapper, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\n./cudacc -O3 -c b.cu -o b.o"}
- {name: wrapper-without-options, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\n./run-nvcc.sh b.cu"}
- {name: cut-after-any-valued-option, compiles: 0, exit: 2, reason: damaged, log: "nvcc -lineinfo -c a.cu --ptxas-options"}
- {name: host-option-ends-command, compiles: 2, exit: 1, log: "nvcc -lineinfo -c a.cu -Xcompiler -Werror\nclang++ -x cuda -c b.cu -Werror\nb.o done"}
- {name: source-named-like-a-probe, compiles: 3, exit: 1, log: "nvcc -lineinfo -c a.cu\nnvcc -c src/CompilerIdentity.cu\nnvcc -c flag_checker.cu"}
- {name: flags-variable-cut, compiles: 1, exit: 2, reason: damaged, log: "export PTXAS_FLAGS=\"-v --suppress\nnvcc -lineinfo -c a.cu"}

# Probes.
- {name: quoted-flag-probe, compiles: 1, exit: 1, log: "> nvcc \"-I\" \"inc\" \"-gencode\" \"arch=compute_90,code=sm_90\"\nnvcc -c a.cu"}
- {name: cut-before-the-source, compiles: 1, exit: 2, reason: damaged, log: "nvcc -lineinfo -c a.cu\n> nvcc -gencode arch=compute_90,code=sm_90"}

# The compiler's messages show a compile.
- {name: override-unexplained, compiles: 1, exit: 2, reason: hidden-commands, says: "`-G`", log: "nvcc -lineinfo -c a.cu\nnvcc warning : '--device-debug (-G)' overrides '--generate-line-info (-lineinfo)'"}
- {name: override-explained, compiles: 1, exit: 0, log: "nvcc -G -lineinfo -c a.cu\nnvcc warning : '--device-debug (-G)' overrides '--generate-line-info (-lineinfo)'"}
- {name: other-nvcc-warning, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\nnvcc warning : incompatible redefinition for option 'std', the last value of this option was used"}
- {name: warning-in-unseen-source, compiles: 1, exit: 2, reason: hidden-commands, says: ring.cu, log: "nvcc -lineinfo -c a.cu\n/src/comm/ring.cu(7): warning #177-D: variable \"n\" was declared but never referenced"}
- {name: host-warning-in-unseen-source, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nring.cu:7:3: warning: unused variable"}
- {name: warning-in-seen-source, compiles: 1, exit: 0, log: "nvcc -lineinfo -c ../src/a.cu\n1>C:\\My Work\\src\\a.cu(7): warning #177-D: unused"}
- {name: warning-in-source-with-a-space, compiles: 1, exit: 0, log: "nvcc -lineinfo -c 'my b.cu'\nmy b.cu(1): warning #177-D: unused"}
- {name: failed-test, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\nring.cu:7: Failure\nring.cu(9): error: Expected equality\nring.cu:(.text+0x1): warning: x"}
- {name: warning-in-hip-twin, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\nclang++ -x hip --offload-arch=gfx90a -c b.cu -o b.o\nb.cu:7:3: warning: unused variable"}

# Offloading and wrappers.
- {name: clang-openmp, compiles: 1, exit: 2, reason: hidden-commands, says: offloads, log: "nvcc -lineinfo -c a.cu\nclang -fopenmp -fopenmp-targets=nvptx64-nvidia-cuda -c b.c"}
- {name: flang-native, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\n[2/2] flang -fopenmp --offload-arch=native -c b.F90"}
- {name: gcc-openmp, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\ngcc-13 -fopenmp -foffload=nvptx-none b.c -o b"}
- {name: gcc-openacc, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\ngfortran -fopenacc -c b.f90"}
- {name: offloading-to-others, compiles: 1, exit: 0, log: "nvcc -lineinfo -c a.cu\ngcc -fopenacc -foffload=disable -c b.c\nclang -fopenmp --offload-arch=gfx90a -c c.c\n-- flags: --offload-arch=sm_90\nhint: try gcc -foffload=nvptx-none b.c"}
- {name: mpi-variable, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nOMPI_CXX=/k/bin/nvcc_wrapper mpicxx -O3 -c b.cpp"}
- {name: mpi-exported, compiles: 1, exit: 2, reason: hidden-commands, log: "export MPICH_CXX=nvcc\nnvcc -lineinfo -c a.cu\nmpicxx -O3 -c b.cpp"}
- {name: mpi-option, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpicxx -cxx=nvcc_wrapper -c b.cpp"}
- {name: mpi-with-nvcc-flags, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpicxx -arch=sm_80 -c b.cpp"}
- {name: mpi-with-nvhpc-flags, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpif90 -acc -c b.f90"}
- {name: offloading-flag-ends-the-line, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\ngfortran -c b.f90 -fopenacc"}
- {name: cuda-fortran-ends-the-line, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nftn -c b.cuf"}
- {name: mpi-with-cuda-fortran, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpif90 -cuda -c b.f90"}
- {name: mpi-with-separate-arch, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpicxx -arch sm_80 -c b.cpp"}
- {name: mpi-with-ptx-only, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nmpicxx -gencode arch=compute_80,code=compute_80 -c b.cpp"}
- {name: mpi-on-the-host, compiles: 1, exit: 0, log: "export OMPI_CXX=g++\nnvcc -lineinfo -c a.cu\nmpicxx -c b.cpp"}
- {name: command-as-a-value, compiles: 1, exit: 2, reason: hidden-commands, log: "nvcc -lineinfo -c a.cu\nJOBS=2 python run.py --cmd \"nvcc -c b.cu\""}
