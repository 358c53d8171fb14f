# Patterns that recognize code from dependencies. rules/missing-line-table.md explains each kind.

# The names of NVIDIA's libraries, without `lib` and the ending. A final `*` stands for any text.
nvidia-names: [
  cublas, cublasLt, cublasmp, nvblas, cufft, cufftw, cufftMp, curand, cusolver, cusolverMg, cusolverMp, cusparse, cusparseLt, cudss,
  cudnn, cudnn_adv*, cudnn_cnn*, cudnn_ops*, cudnn_graph*, cudnn_heuristic*, cudnn_engines*, nvinfer*, nvonnxparser,
  cutensor, cutensorMg, custatevec, cutensornet, cudensitymat, nccl, nvshmem, nvshmem_host, nvshmem_device,
  nppc, npps, nppi*, nvjpeg, nvjpeg2k, nvtiff, nvimgcodec, nvcuvid, nvoptix, nvcomp*, cufile*,
  cuda, cudart, cudadevrt, culibos, nvidia-*, nvrtc, nvrtc-builtins, nvrtc.alt, nvrtc-builtins.alt, nvJitLink, nvfatbin, nvvm,
  nvptxcompiler, cufilt, cupti, nvperf_*, cudadebugger, checkpoint, pcsamplingutil,
]

# File names of PyTorch's libraries that have kernels.
pytorch-files: '^(lib)?(torch_cuda\w*?|c10_cuda|torch_nvshmem)\.(so[.\d]*|a|lib|dll)$'

# The libraries that an extension needs, and that Python or `import torch` loads first.
loaded-by-python: '^lib(c10|torch(_cpu|_python|_global_deps)?|shm|python\d[.\d]*\w*)\.so'

# The CUDA toolkit and NVIDIA's tools, in a container image.
toolkit-folders: '(^|/)(usr/local/cuda[^/]*|opt/nvidia)/'

# Folders that contain installed software.
installed-folders: '^/(usr/(local/)?lib(64)?|lib(64)?|usr/local/cuda[^/]*|opt/(cuda|nvidia)[^/]*)/|/(site|dist)-packages/'

# Toolkit and system headers. It is not the user's mistake if these files are missing.
system-headers: '^/usr/(include|lib|local/cuda[^/]*)/|(?i:[/\\]cuda[^/\\]*[/\\](v?[\d.]+[/\\])?include[/\\])|/targets/[\w-]+/include/|[/\\]bin[/\\]+\.\.[/\\]|/(site|dist)-packages/|/include/(crt|cccl|c\+\+)/|/lib/clang/|^<|/nvvm/'

# The headers of template libraries, wherever they are. Their code counts toward the user's calling line.
library-headers: '[/\\](cub[/\\]cub|thrust[/\\]thrust|libcudacxx|include[/\\](cub|thrust|cuda|cutlass|cute|ATen|c10)|_deps|third[-_]?party)[/\\]'
# Device functions of the toolkit, which never have line information. Taken from libcudadevrt.a of CUDA 12.1 to 13.2.
toolkit-routines: '^__(cuda|internal|nv_[^s]|assert)|cuda_device_runtime_cu|24cnprtCnpv[12]TranslateError|^cuda(CG(Get|Sync)|Device(Get|Sync)|Event|Free$|FuncGet|Get(Device|Error|LastError|Parameter)|LaunchDevice|Malloc$|Mem(cpy|set)|Occupancy|PeekAt|RuntimeGet|Stream)'

# Static libraries, taken from CUDA 12.8. With a `marker`, whole fatbin containers are matched, and only
# if the host file contains the marker text. Without a `marker`, each kernel is matched separately.
static:
  - name: cuRAND
    marker: CURAND_DETAIL_OVERRIDE_MPCOUNT
    kernels: '^_Z\d+(gen_(sequenced|quasi|mtgp)|generate_seed_)\w*\drng_configI|^_Z\d+curandMT19937Generate\w+Helper\w*_kernel'
  - name: cuBLAS
    marker: CUBLASLT_LOG_LEVEL
    kernels: '\dcublas[A-Z]\w*Params|__\dx_cublas|^_ZN((6cublas|8cublasLt)8(epilogue|internal)|11cask_cublas|4xmma|9cutlass1x|8internal\d+region_transform_)|^_Z\d+(\w+_64addr(_kernel)?|[sdcz]gemm_largek\w*|(batch_)?gemm_kernel\dx\d_\w*core|get(rf|ri)_(semiwarp|panel|1x1|2x2)|magma_[sh]gemm(Bias)?Ex_kernel|syhemv[ul]_\w+_diag|cuds_symv_\w+|(rotg_real|rotmg|block_dot)_kernel_ref)I|_batch_gemv_array_get_start_cu_|^(maxwell|volta|turing|ampere)_\w*gemm_\w*\d+x\d+\w*_[ntc]{2}$|^[sh]gemm_128x128x8_[NT]{2}_vec$'
  - name: cuSPARSE
    marker: CUSPARSE_NVTX_LEVEL
    kernels: '^_ZN8cusparse\d|^_Z\d+(\w*domino\w*|\w+_byLevel_\w+|[bc]srilu02_analysis_\w+|csrsv2_analysis_\w+|(d?bsrx?m[vm]|\w*csr2\w*bsr|\w*bsr2\w*(csr|bsr)|csrgeam|prune_(csr|dense)|sort\w+_by_key_merge)_\w*core|(ic0|ilu0)_schur_complement\w*|g[tp]sv_(lu|qr)_4x4|pcr(GlobalMemKernel|Gtsv)\w+|cusparse(ParseDense|CountNnz|_transpose_readWrite)\w+)I'
  - name: cuFFT
    kernels: '^_Z24separate_callback_(loader|storer)I[jy][fd]Ev25kernel_separate_cb_args_t'
  - name: NCCL
    kernels: '^_Z\d+nccl(Symk?)?DevKernel_\w+nccl\w*Args'

# In a report, a cubin without line information belongs to a library if all of its kernels match `all`, or one matches `any`.
# Users compile the templates in PyTorch's headers too, so `any` has only names that no header gives them.
profiled:
  - name: PyTorch
    all: '^_ZN2at(6native|4cuda)|^_ZN14at_cuda_detail|^_ZN\d+_GLOBAL__N__\w*(2at6native|_10_SoftMax_cu_)|^_ZN13pytorch_flash|fmha_cutlass[FB]_\w+PyTorchMemEffAttention'
  - name: cuDNN
    all: '^_ZN5cudnn|^cudnn_generated_'
    any: '__\dx_cudnn|\dcudnnKernelDataType_t'
  - name: cuBLAS
    all: '^nvjet_|^sm\d+_xmma_|^_ZN7cutlass7Kernel2?I\d+cutlass_\d\d_'
  - name: cuFFT
    all: '^_Z(7convertILj\d+ELj\d+EEvP\d(double|float)2Pvm$|15scale_conjugateILj|21generate_chirp_signalILj|\d+mgpu_distribute_)'
    any: '20loadstore_modifier_t|19real_complex_args_t|14RealComplex_st|9CBtypes_t|3EPTI\w*\dkernel_arguments_'
  - name: CuPy
    any: '^_ZN3cub\w+16nan_handling_m(in|ax)'
