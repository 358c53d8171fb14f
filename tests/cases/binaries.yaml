# Files of tests/fixtures/bin, and the verdict of `why FILE --gpu sm_90` on each of their kernels.
# The folder that they were built in is gone, so `source: not-found` means that the lines are there.
#   gpu      another GPU to ask about
#   kernels  every kernel, by the start of its demangled name, with the fields to hold it to

- {file: plain.o, exit: 1, kernels: {saxpy: {source: none, ptx: none, loads: native, arch: sm_90, causes: [missing-line-table]}}}
- {file: lineinfo.o, exit: 0, kernels: {saxpy: {source: not-found, ptx: shown, loads: native, optimized: true, mangled: _Z5saxpyifPKfPf}}}
- {file: debug.o, exit: 0, kernels: {saxpy: {source: not-found, optimized: false}}}
- {file: ptxas-only.o, exit: 1, kernels: {saxpy: {source: none}}}
- {file: suppressed.o, exit: 1, kernels: {saxpy: {source: none, ptx: none}}}
- {file: ptxas-o0.o, exit: 0, kernels: {saxpy: {source: not-found, optimized: false}}}
- {file: runtime-debug.o, exit: 0, kernels: {sample: {source: not-found, optimized: false}}}
- {file: clang.o, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- file: templated.o
  exit: 0
  kernels:
    "void filters::clip<float, 128>": {source: not-found}
    "void filters::clip<int, 64>": {source: not-found}

# Cubin ABIs and architectures.
- {file: cuda12.1.cubin, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_90}}}
- {file: cuda12.1-sm80.o, exit: 0, kernels: {saxpy: {source: not-found, loads: jit}}}
- {file: cuda12.1-sm80.o, gpu: "8.6", exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_80}}}
- {file: cuda13.0.o, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_90}}}
- {file: cuda13.0-plain.cubin, exit: 1, kernels: {saxpy: {source: none, loads: native, arch: sm_90}}}
- {file: sm100.o, exit: 1, kernels: {saxpy: {loads: "no"}}}
- {file: sm100.o, gpu: sm_100, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_100}}}
- {file: sm100f.fatbin, gpu: sm_103, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_100f}}}
- {file: sm100f.fatbin, gpu: sm_120, exit: 1, kernels: {saxpy: {loads: "no"}}}
- {file: sm90a.fatbin, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_90a}}}
- {file: sm90a.fatbin, gpu: sm_100, exit: 1, kernels: {saxpy: {loads: "no"}}}
- {file: sm80-sass-only.o, exit: 1, kernels: {saxpy: {loads: "no"}}}
- {file: sm80-sass-only.o, gpu: sm_80, exit: 0, kernels: {saxpy: {source: not-found, ptx: shown, loads: native}}}
- {file: ptx-only.o, exit: 0, kernels: {saxpy: {source: not-found, loads: jit}}}

# Bare modules, compression and Windows containers.
- {file: lineinfo.fatbin, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- {file: lz4.fatbin, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- {file: zstd.fatbin, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- {file: lineinfo.cubin, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- {file: plain.cubin, exit: 1, kernels: {saxpy: {source: none}}}
- {file: relative.cubin, exit: 0, kernels: {saxpy: {source: shown, causes: []}}}
- {file: lineinfo.ptx, exit: 0, kernels: {saxpy: {source: not-found, loads: jit}}}
- {file: plain.ptx, exit: 1, kernels: {saxpy: {source: none, loads: jit}}}
- {file: windows.obj, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}
- {file: windows.dll, exit: 0, kernels: {saxpy: {source: not-found, loads: native}}}

# Separate compilation and LTO.
- {file: rdc.o, exit: 0, kernels: {scale: {source: not-found}}}
- file: rdc-sm80.o
  gpu: sm_80
  exit: 0
  kernels:
    "void filters::clip<float, 128>": {source: not-found}
    "void filters::clip<int, 64>": {source: not-found}
- {file: rdc-app, exit: 0, kernels: {saxpy: {source: not-found, ptx: pre-link, loads: native}, scale: {source: not-found, ptx: pre-link}}}
- {file: rdc-mixed-app, exit: 1, kernels: {saxpy: {source: not-found}, scale: {source: none}}}
- {file: rdc-callee-plain-app, exit: 1, kernels: {blur: {source: partial}}}
- {file: rdc-no-arch-app, exit: 0, kernels: {saxpy: {source: not-found}, scale: {source: not-found}}}
- {file: lto-plain.o, exit: 1, kernels: {scale: {source: none}}}
- {file: lto-app, exit: 0, kernels: {saxpy: {source: not-found}, scale: {source: not-found}}}
# scale has one row, at its declaration, which is as good as none.
- {file: lto-mixed-app, exit: 1, kernels: {saxpy: {source: not-found}, scale: {source: none}}}

# Libraries.
- {file: libmixed.a, exit: 1, kernels: {saxpy: {source: not-found}, scale: {source: none}}}
- {file: libscale.so, exit: 1, kernels: {scale: {source: none}}}
- {file: rpath-app, exit: 1, kernels: {saxpy: {source: not-found}, scale: {source: none}}}

# The compiler gives no rows to some destructors, and a linked cubin has no inputs to show whose they are.
- {file: rdc-runtime.cubin, exit: 0, kernels: {sample: {source: not-found, ptx: pre-link}}}

# The containers of CUDA 13.5.
- {file: concat.fatbin, exit: 0, kernels: {saxpy: {source: not-found, loads: native, arch: sm_90}}}
- {file: tile.fatbin, gpu: sm_100, exit: 1, kernels: {saxpy: {source: none, loads: native}}}
