# What `why` says about the output of ncu, of compute-sanitizer or of the program under them.
#
# texts:       any of these in a log shows the cause.
# cause, step: the answer.
# is-fallback: it counts only if no earlier row does, and the log has no compile.

- texts: [ERR_NVGPUCTRPERM]
  cause: ncu wrote no result, because the driver gives only administrators permission to read the GPU's counters
  step: >-
    no compiler flag helps; run ncu with `sudo`, start a container with `--cap-add=SYS_ADMIN`, or ask an administrator to
    load the driver with `NVreg_RestrictProfilingToAdminUsers=0`

- texts: [compiled with an unsupported toolchain, cudaErrorUnsupportedPtxVersion, CUDA_ERROR_UNSUPPORTED_PTX_VERSION]
  cause: a kernel did not load, because its PTX is from a newer toolkit than the driver
  step: >-
    build machine code for this GPU with `-arch=native`, or upgrade the driver;
    `lineinfo-lint why PROGRAM --gpu native` lists the kernels that need their PTX

- texts: [no kernel image is available, cudaErrorNoKernelImageForDevice, CUDA_ERROR_NO_BINARY_FOR_GPU]
  cause: a kernel did not load, because it has no code for this GPU
  step: "`lineinfo-lint why PROGRAM --gpu native` names it, and the flag that it needs"

- texts: [too many resources requested for launch, cudaErrorLaunchOutOfResources, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES]
  cause: a kernel did not start, because a block needs too many registers, as is common with `-G`
  step: >-
    compile with `-lineinfo` instead of `-G`, or start fewer threads in a block;
    `lineinfo-lint inspect PROGRAM` shows each kernel's registers

- texts: [No kernels were profiled]
  is-fallback: true
  cause: ncu profiled no kernel
  step: >-
    check that the program runs a kernel without ncu, and that `--kernel-name` and `--launch-skip` leave one;
    if a script starts the program, add `--target-processes all`

- texts: [========= COMPUTE-SANITIZER, ========= CUDA-MEMCHECK, "=========     at "]
  is-fallback: true
  cause: this is a sanitizer's log, which has source lines only for code that was built with `-lineinfo`
  step: rebuild with that flag, and `lineinfo-lint resolve PROGRAM LOG` adds the lines to this log

- texts: ["==PROF== "]
  is-fallback: true
  cause: this is the output of ncu, which does not show whether the kernels have source
  step: run `lineinfo-lint why` on the report that `ncu -o` writes, or on the program
