# Programs that compile kernels as they run, or that keep what a build made.
#
# How its code is recognized. The first row that matches wins.
#   paths:     a regular expression for the path of a binary.
#   beside:    the extensions of the files that it keeps beside a binary.
#   kernels, sources, options: regular expressions for a mangled name, a source path and ptxas's options.
#   assembler: what makes its machine code: `nvcc`, `ptxas` alone, or a `library` such as NVRTC. It is set for
#              the frameworks that are named as likely ones when a report shows nothing more.
#
# Its cache.
#   folders:   where the cache is. The first whose variables are all set counts.
#   per-gpu:   whether the cache has an entry for each GPU that the program ran on.
#   moved-by:  the variable that moves it. `run --add-lineinfo` points it at a folder of its own,
#              because the cache would return kernels without lines, and keep the changed ones.
#   tuning:    a regular expression for the files in it that hold tuning results. They are copied there.
#
# What `run --add-lineinfo` sets. src/watch/sitecustomize.py has the switches that only Python can set.
#   lines:     the variables that turn on line information, or that keep the generated source. Also those that
#              turn off a cache whose keys ignore line information, because a program can choose its folder.
#   off-switch: for a framework that has lines by default, the variable that turns them off. Nothing is
#              set or moved unless this is on.
#   built-in:  a library with a compiler of its own, which cannot be watched, and what to do instead.
#
# advice: how to add lines, to remove them, to debug, to stop debugging, to choose architectures, and to keep the source.
# docs/evidence.md says which rows were followed with the real framework.

- name: Inductor
  paths: 'torchinductor'
  kernels: '^triton_(poi|red|per|tem|for|spl|unk)_'
  sources: 'torchinductor_'
  folders: [$TORCHINDUCTOR_CACHE_DIR, $TMPDIR/torchinductor_$USER, $TMPDIR/torchinductor_$LOGNAME, $TMPDIR/torchinductor_root, /tmp/torchinductor_$USER, /tmp/torchinductor_$LOGNAME, /tmp/torchinductor_root]
  per-gpu: true
  lines: { TORCHINDUCTOR_FX_GRAPH_CACHE: "0" }
  moved-by: TORCHINDUCTOR_CACHE_DIR
  tuning: '\.(best_config|autotune\.json)$|^cache[/\\]'
  off-switch: TRITON_DISABLE_LINE_INFO
  advice:
    lines: Inductor's kernels have line information unless Triton's is turned off; set `TRITON_DISABLE_LINE_INFO=0`, and delete Inductor's cache
    release: set `TRITON_DISABLE_LINE_INFO=1`, and delete Inductor's cache
    source: the source is a generated file in Inductor's cache; set `TORCHINDUCTOR_CACHE_DIR` to a folder that lasts, or profile with `ncu --import-source yes`

- name: Triton
  paths: '[/\\]\.triton[/\\]'
  beside: [ttir, ttgir]
  assembler: ptxas
  folders: [$TRITON_CACHE_DIR, $TRITON_HOME/.triton/cache, ~/.triton/cache]
  per-gpu: true
  moved-by: TRITON_CACHE_DIR
  tuning: '\.autotune\.json$'
  off-switch: TRITON_DISABLE_LINE_INFO
  advice:
    lines: Triton generates line information unless it is turned off; set `TRITON_DISABLE_LINE_INFO=0`
    release: set `TRITON_DISABLE_LINE_INFO=1`
    optimize: unset `DISABLE_PTXAS_OPT`

- name: FlashInfer
  paths: '[/\\]flashinfer[/\\].*cached_ops[/\\]'
  kernels: '^_ZN10flashinfer'
  folders: [$FLASHINFER_WORKSPACE_BASE/.cache/flashinfer, ~/.cache/flashinfer]
  per-gpu: true
  lines: { FLASHINFER_JIT_LINEINFO: "1" }
  moved-by: FLASHINFER_WORKSPACE_BASE
  advice:
    lines: set `FLASHINFER_JIT_LINEINFO=1`; the kernels of the `flashinfer-cubin` and `flashinfer-jit-cache` packages are prebuilt, and do not change
    release: unset `FLASHINFER_JIT_LINEINFO` and `FLASHINFER_JIT_VERBOSE`
    debug: set `FLASHINFER_JIT_VERBOSE=1`, which also turns on `-G`
    optimize: unset `FLASHINFER_JIT_VERBOSE` and `FLASHINFER_JIT_DEBUG`, and set `FLASHINFER_JIT_LINEINFO=1`
    architectures: add the GPU to `FLASHINFER_CUDA_ARCH_LIST`

- name: DeepGEMM
  paths: '[/\\]\.deep_gemm[/\\]'
  kernels: '^_ZN9deep_gemm'
  folders: [$DG_JIT_CACHE_DIR, ~/.deep_gemm]
  per-gpu: true
  lines: { DG_JIT_WITH_LINEINFO: "1" }
  moved-by: DG_JIT_CACHE_DIR
  advice:
    lines: set `DG_JIT_WITH_LINEINFO=1`
    release: unset `DG_JIT_WITH_LINEINFO`
    source: DeepGEMM renames the folder that it compiles in; profile with `ncu --import-source yes --source-folders ~/.deep_gemm`

- name: TileLang
  paths: '[/\\]\.tilelang[/\\]'
  sources: 'tl_templates[/\\]|[/\\]tvm_kernels\.cu$'
  folders: [$TILELANG_CACHE_DIR, ~/.tilelang/cache]
  per-gpu: true
  lines: { TILELANG_CLEANUP_TEMP_FILES: "0" }
  advice:
    lines: current versions of TileLang always generate line information; upgrade it
    source: set `TILELANG_CLEANUP_TEMP_FILES=0`, and empty TileLang's cache, whose kernels name the deleted files

- name: PyTorch extensions
  paths: '[/\\]torch_extensions[/\\]'
  sources: 'torch_extensions[/\\]'
  assembler: nvcc
  folders: [$TORCH_EXTENSIONS_DIR, $XDG_CACHE_HOME/torch_extensions, ~/.cache/torch_extensions]
  moved-by: TORCH_EXTENSIONS_DIR
  advice:
    lines: add `"-lineinfo"` to the `"nvcc"` list of `extra_compile_args` in `CUDAExtension(...)`, and install again; with `load()`, pass `extra_cuda_cflags=["-lineinfo"]`
    release: remove `-lineinfo` and `-G` from the extension's `extra_compile_args` or `extra_cuda_cflags`
    debug: add `"-G"` to the `"nvcc"` list of `extra_compile_args`, or to `extra_cuda_cflags`
    optimize: replace `"-G"` with `"-lineinfo"` in the extension's `extra_compile_args` or `extra_cuda_cflags`
    architectures: add the GPU's compute capability to `TORCH_CUDA_ARCH_LIST`, and build again

- name: PyTorch's jiterator
  paths: '[/\\]torch[/\\]kernels[/\\]|_arch\d+\.\d_nvrtc'
  kernels: '^[a-z]\w*_vectorized\d+_kernel$'
  folders: [$PYTORCH_KERNEL_CACHE_PATH, $XDG_CACHE_HOME/torch/kernels, ~/.cache/torch/kernels]
  per-gpu: true
  lines: { USE_PYTORCH_KERNEL_CACHE: "0" }
  advice:
    lines: PyTorch's jiterator has no switch for line information; start the program with `lineinfo-lint run --add-lineinfo --`

- name: CuPy
  paths: '[/\\]\.cupy[/\\]'
  kernels: '^cupy_'
  sources: '\.(cubin|ptx)\.cu$'
  assembler: library
  folders: [$CUPY_CACHE_DIR, ~/.cupy/kernel_cache]
  per-gpu: true
  moved-by: CUPY_CACHE_DIR
  advice:
    lines: pass `options=("-lineinfo",)` to CuPy's `RawKernel` or `RawModule`, set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`, and profile with `ncu --import-source yes --source-folders ~/.cupy/kernel_cache`; or start `ncu` with `lineinfo-lint run --add-lineinfo --`
    release: remove `-lineinfo` from the kernel's `options`, and unset `CUPY_CUDA_COMPILE_WITH_DEBUG`
    debug: set `CUPY_CUDA_COMPILE_WITH_DEBUG=1`
    optimize: unset `CUPY_CUDA_COMPILE_WITH_DEBUG`, and pass `options=("-lineinfo",)` with no `-G` to the kernel
    source: CuPy deletes the source; set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`, empty its cache, and profile with `ncu --import-source yes --source-folders ~/.cupy/kernel_cache`

- name: cuda.core
  paths: '[/\\]entries[/\\].*\.lineinfo$'
  per-gpu: true
  assembler: library
  advice:
    lines: pass `ProgramOptions(lineinfo=True, name=PATH)`, where PATH is a file that holds the source; or start `ncu` with `lineinfo-lint run --add-lineinfo --`
    release: remove `lineinfo` and `debug` from `ProgramOptions`
    debug: pass `ProgramOptions(debug=True)`
    optimize: pass `ProgramOptions(lineinfo=True)` instead of `debug=True`
    architectures: pass `ProgramOptions(arch=...)` for the GPU
    source: save the source in a file, and pass its path as `ProgramOptions(name=PATH)`; or start `ncu` with `lineinfo-lint run --add-lineinfo --`

- name: Numba
  paths: '\.nbc$'
  kernels: '^_ZN6cudapy|7mutable7aligned|B2v\d+B\d+c'
  folders: [$NUMBA_CACHE_DIR, ~/.cache/numba]
  per-gpu: true
  advice:
    lines: use Numba's `@cuda.jit(lineinfo=True)`
    release: remove `lineinfo` and `debug` from `@cuda.jit`, and unset `NUMBA_CUDA_DEBUGINFO`
    debug: use `@cuda.jit(debug=True, opt=False)`
    optimize: use Numba's `@cuda.jit(lineinfo=True)` instead of `debug=True`, and unset `NUMBA_CUDA_DEBUGINFO`; if you do already, upgrade numba-cuda, whose version 0.11.0 turns optimization off for `lineinfo=True` too

- name: Warp
  paths: '[/\\]wp_[^/\\]*\.sm\d+\w?\.(cubin|ptx)$'
  kernels: '_cuda_kernel_(forward|backward)$'
  folders: [$WARP_CACHE_PATH, $XDG_CACHE_HOME/warp, ~/.cache/warp]
  per-gpu: true
  moved-by: WARP_CACHE_PATH
  built-in: { library: warp.so, step: run `lineinfo-lint check --caches` }
  advice:
    lines: set `wp.config.lineinfo = True` before the kernels are defined
    release: set `wp.config.lineinfo = False` and `wp.config.mode = "release"`
    debug: set `wp.config.mode = "debug"`
    optimize: set `wp.config.mode = "release"` and `wp.config.lineinfo = True`

- name: CuTe DSL
  paths: '[/\\]cutlass_[^/\\]*\.sm_\d+\w?\.(cubin|ptx)$'
  kernels: '^kernel_cutlass_'
  folders: [$CUTE_DSL_DUMP_DIR]
  per-gpu: true
  lines: { CUTE_DSL_LINEINFO: "1" }
  moved-by: CUTE_DSL_CACHE_DIR
  advice:
    lines: set `CUTE_DSL_LINEINFO=1`
    release: unset `CUTE_DSL_LINEINFO`
    architectures: set `CUTE_DSL_ARCH` for the GPU

- name: CUDA.jl
  kernels: '13CuDeviceArray|16CompilerMetadata|^_Z\d+julia_'
  sources: '\.jl$'
  advice:
    lines: CUDA.jl generates line information at Julia's default debug level; start Julia without `-g0`
    release: start Julia with `-g0`
    debug: start Julia with `-g2`
    optimize: start Julia with `-g1` instead of `-g2`

- name: Pallas
  kernels: 'mosaic_gpu_'
  advice:
    lines: Pallas generates line information for its Mosaic GPU kernels by default; upgrade JAX

- name: XLA
  kernels: '^(loop|input|wrapped)_\w*fusion(_\d+)?$'
  options: '-warn-spills'
  built-in: { library: xla_cuda_plugin.so, step: "no switch is known that gives its kernels lines, so the profiler shows only SASS" }
  advice:
    lines: XLA (JAX) has no switch that gives its kernels lines, and `--xla_gpu_generate_line_info` does not; to see what a kernel computes, set `XLA_FLAGS=--xla_dump_to=FOLDER`

- name: NVRTC
  assembler: library
  advice:
    lines: pass `-lineinfo` to `nvrtcCompileProgram`, and name a file that holds the source in `nvrtcCreateProgram`; or start `ncu` with `lineinfo-lint run --add-lineinfo --`
    release: remove `-lineinfo` and `-G` from the options of `nvrtcCompileProgram`
    debug: pass `-G` to `nvrtcCompileProgram`
    optimize: pass `-lineinfo` instead of `-G` to `nvrtcCompileProgram`
    architectures: pass `-arch` for the GPU to `nvrtcCompileProgram`
    source: save the source in a file, and pass its path to `nvrtcCreateProgram`; or start `ncu` with `lineinfo-lint run --add-lineinfo --`

- name: PyCUDA
  paths: '[/\\]pycuda[/\\]compiler-cache'
  sources: '[/\\]tmp\w+[/\\]kernel\.cu$'
  assembler: nvcc
  folders: [$PYCUDA_CACHE_DIR, $XDG_CACHE_HOME/pycuda, ~/.cache/pycuda]
  per-gpu: true
  lines: { PYCUDA_DISABLE_CACHE: "1" }
  advice:
    lines: pass `options=["-lineinfo"], keep=True` to PyCUDA's `SourceModule`
    release: remove `-lineinfo` and `-G` from the `options` of `SourceModule`, and from `PYCUDA_DEFAULT_NVCC_FLAGS`
    debug: pass `options=["-G"], keep=True` to `SourceModule`
    optimize: pass `"-lineinfo"` instead of `"-G"` in the `options` of `SourceModule`
    architectures: pass `arch` for the GPU to `SourceModule`, or leave it out
    source: PyCUDA deletes the source; pass `keep=True, cache_dir=False` to `SourceModule`

- name: pip
  moved-by: PIP_CACHE_DIR
