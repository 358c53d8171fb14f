# Programs that compile kernels as they run, or that keep what a build made.
#
# lines:   the variables that turn on line information, or that keep the generated source.
# caches:  the variables that name its cache. `run --add-lineinfo` points them at a folder of its own,
#          because the cache would return kernels without lines, and keep the changed ones.
# python:  a switch that only Python can set, once `module` is imported.
#   attribute: it is set to True.
#   keyword:   it is passed as True to `function`, except in a call with the keyword `unless`.
# built-in: a library with a compiler of its own, which cannot be watched, and what to do instead.

- name: Triton
  lines: { TRITON_DISABLE_LINE_INFO: "0" }
  caches: [TRITON_CACHE_DIR]

- name: Inductor
  caches: [TORCHINDUCTOR_CACHE_DIR]

- name: PyTorch extensions
  caches: [TORCH_EXTENSIONS_DIR]

- name: PyTorch's jiterator
  caches: [PYTORCH_KERNEL_CACHE_PATH]

- name: CuPy
  caches: [CUPY_CACHE_DIR]

- name: Numba
  caches: [NUMBA_CACHE_DIR]
  python: { module: numba.cuda.decorators, function: jit, keyword: lineinfo, unless: debug }

- name: Warp
  caches: [WARP_CACHE_PATH]
  python: { module: warp.config, attribute: lineinfo }
  built-in: { library: warp.so, step: run `lineinfo-lint check ~/.cache/warp` }

- name: XLA
  built-in: { library: xla_cuda_plugin.so, step: "no switch is known that gives its kernels lines, so the profiler shows only SASS" }

- name: CuTe DSL
  lines: { CUTE_DSL_LINEINFO: "1" }
  caches: [CUTE_DSL_CACHE_DIR]

- name: DeepGEMM
  lines: { DG_JIT_WITH_LINEINFO: "1" }
  caches: [DG_JIT_CACHE_DIR]

- name: FlashInfer
  lines: { FLASHINFER_JIT_LINEINFO: "1" }
  caches: [FLASHINFER_WORKSPACE_BASE]

- name: TileLang
  lines: { TILELANG_CLEANUP_TEMP_FILES: "0" }
  caches: [TILELANG_CACHE_DIR]

- name: PyCUDA
  caches: [PYCUDA_CACHE_DIR]

- name: pip
  caches: [PIP_CACHE_DIR]

- name: uv
  caches: [UV_CACHE_DIR]
