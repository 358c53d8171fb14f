# The programs that builds run. Every reader of commands asks this table.
#
# names:    file names without a folder, `.exe` or version: `clang++` also matches `/usr/bin/clang++-16`.
# suffixes: the ends of names, as in cross compilers: `g++` matches `aarch64-linux-gnu-g++`.
# operands: for a launcher, the number of words between its options and the command that it starts.
# obstacle: why `run` cannot simply watch and change what it starts: cache, server, remote or tracer.
# rebuild:  for a tool that skips what is up to date, the step that compiles everything again.
# forces:   the options that do that.
# ignores-variables: for a cache, whether it returns a stored object whatever nvcc's variables say.
# adds-lines: for a server, its own option for line information.

# Compilers of device code.
- { role: nvcc, names: [nvcc] }
- { role: nvcc-wrapper, names: [nvcc_wrapper] }
- { role: nvhpc, names: [nvc++, nvc, nvfortran] }
- { role: ptxas, names: [ptxas] }
- { role: clang, suffixes: [clang, clang++] }
# The record of `run` uses these names for the compiles that a running program makes.
- { role: nvrtc, names: [nvrtcCompileProgram] }
- { role: generator, names: [generated-device-code] }

# Profiling tools.
- { role: ncu, names: [ncu, nv-nsight-cu-cli] }
- { role: nvdisasm, names: [nvdisasm] }
- { role: cuobjdump, names: [cuobjdump] }

# A launcher runs the rest of its arguments as a command.
- { role: launcher, names: [ccache], obstacle: cache, ignores-variables: true }
- { role: launcher, names: [sccache, buildcache, distcc, icecc], obstacle: cache }
- { role: launcher, names: [libtool] }
- { role: launcher, names: [exec, command, builtin, nohup, time, nice, sudo, stdbuf, timeout] }
- { role: launcher, names: [setsid, ionice, numactl, chronic, unbuffer, bear, depcomp] }
- { role: launcher, names: [flock], operands: 1 }
- { role: launcher, names: [taskset, mpirun, mpiexec] }
- { role: launcher, names: [srun, jsrun], obstacle: remote }
- { role: kokkos-launcher, names: [kokkos_launch_compiler] }

- { role: shell, names: [sh, ash, bash, dash, ksh, mksh, zsh] }
- { role: make, names: [make, gmake, mingw32-make], rebuild: "add `-B` to the arguments of make", forces: [-B, --always-make] }
- { role: build-tool, names: [cmake], rebuild: "add `--clean-first` to `cmake --build`", forces: [--clean-first] }
- { role: build-tool, names: [ninja], rebuild: "run `ninja -t clean` first" }
- { role: build-tool, names: [cargo], rebuild: "run `cargo clean -p PACKAGE` first" }
- { role: build-tool, names: [meson], rebuild: "run `meson compile --clean` first" }
- { role: build-tool, names: [scons], rebuild: "run `scons -c` first" }
- { role: build-tool, names: [xmake], rebuild: "add `--rebuild` to the arguments of xmake", forces: [--rebuild, -r] }
- { role: build-tool, names: [just] }
- { role: build-tool, names: [bazel], obstacle: server, adds-lines: &bazel "--@rules_cuda//cuda:copts=-lineinfo" }
- { names: [bazelisk], obstacle: server, adds-lines: *bazel }
- { names: [buck], obstacle: server }
- { names: [python], rebuild: "clean the build, or clear the framework's kernel cache; prebuilt libraries are never compiled" }
- { names: [pip], rebuild: "delete the project's `build` folder, and pass `--no-cache-dir --force-reinstall --no-deps` to pip" }
- { names: [uv], rebuild: "delete the project's `build` folder, and pass `--no-cache --reinstall` to uv" }

- { names: [docker, nerdctl, kubectl, ssh, sbatch, qsub, bsub, nix, nix-build, gradle, gradlew], obstacle: remote }
- { names: [cuda-gdb, gdb, gdbserver, lldb, lldb-server, strace, ltrace, rr, proot], obstacle: tracer }

# These reject `-lineinfo`, so a fix must never reach them.
- { role: host-compiler, names: [cl, ld, icpc, icpx, icx], suffixes: [cc, CC, c++, g++, cxx, -cl, -ld, .ld, .lld, fortran, f77, f90] }

# A link reaches its compiles through these.
- { role: archiver, names: [ar], suffixes: [-ar] }
- { role: copier, names: [cp, mv] }

# These never compile anything, even if their arguments name a compiler or a CUDA source.
- { role: utility, names: [cd, echo, export, printf, which, type, hash, test] }
- { role: utility, names: [cat, chmod, diff, git, grep, gzip, head, install, ln, ls, mkdir, rm, sed, sleep, stat, tail, tar, touch, wc] }
- { role: utility, names: [cmp, cut, du, egrep, file, fgrep, ldd, man, readlink, realpath, dirname, basename, rsync, scp, sort, tee, tr, uniq, whereis, zip] }
- { role: utility, names: [clang-format, clang-tidy, astyle, cpplint, ctags, etags, doxygen, hipify-perl, hipify-clang, rustc] }
