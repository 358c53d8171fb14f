# Build tools: how each is recognized, what the linter reads of it, and the advice in its terms.
#
# A project's files:
# files:      the names of the files that start a project. A name can have one `*`.
# parts:      the names of other files of a project. They count only in or below its folder.
# nests:      whether a file in a subfolder belongs to the project above it.
# backends:   the systems that it can pass the build to.
# signs:      a regular expression. A match outside a comment shows that the project builds CUDA.
# switches:   each `pattern` finds an option that turns on CUDA, and `gives` spells it as an argument.
# generated:  what the linter can read after the project is configured.
#   file:       its name.
#   folders:    patterns for its folder, relative to the project.
#   beside:     a file in that folder that only this system writes.
#   refresh:    set if the system writes the file again after the project changes: the step that does so.
#   is-partial: whether it can describe only a part of the project.
# state, step: the message if the project cannot be judged.
#
# Logs and generated files:
# in-commands: a regular expression for a compile command or its folder. The first row that matches wins.
# in-text:     a regular expression for the start of a log or of a generated file.
# runs:        the tools whose output can be a part of its own.
# wraps:       whether its settings are the ones to edit when it runs those tools.
#
# advice:
#   flags:     where the flags of a CUDA compile are set.
#   lines:     how to add line information.
#   debug:     how to turn `-G` off, if the tool adds it.
#   configure, clean, rebuild: the commands that compile everything again.
#   no-edit:   the command that adds line information without an edit, if `run --add-lineinfo` cannot.
#   verbose:   how to get a log that shows the commands.
#
# In commands, `{dir}` is the project's folder, `{build}` is its build folder, and `{file}` is its main file.
# `{settings}` is the user's arguments for the tool, and `{configuration}` is the build type.

systems:
  - name: conda-build
    in-commands: '[/\\]conda-bld[/\\]|[/\\]_build_env[/\\]'
    in-text: 'BUILD START: |/conda-bld/'
    runs: [make, CMake, Meson, Autotools, setuptools, scikit-build, Cargo]
    wraps: true
    advice:
      flags: the recipe's `build.sh`, or the build that it runs
      lines: add `export NVCC_APPEND_FLAGS=-lineinfo` to the recipe's `build.sh`, and check the package that it builds
      rebuild: conda build RECIPE
      verbose: make the build in the recipe's `build.sh` verbose, or check the package

  - name: scikit-build
    in-text: '\*\*\* scikit-build-core|[/\\]_skbuild[/\\]'
    runs: [make, CMake, setuptools, Visual Studio]
    wraps: true
    advice:
      flags: "`CMakeLists.txt`, or `cmake.define` in `pyproject.toml`"
      lines: add `add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)` after `project()` in `CMakeLists.txt`
      rebuild: pip install {dir}{settings}
      verbose: rebuild with `pip install -v -Cbuild.verbose=true`

  - name: CMake
    files: [CMakeLists.txt]
    parts: ["*.cmake"]
    nests: true
    signs: '(?i:project|enable_language)\s*\([^)]*[\s("]CUDA[\s)"]|(?i:enable_language)\s*\(CUDA\b|(?i:\bcuda_(add_library|add_executable|compile\w*))\s*\(|\bLANGUAGE\s+CUDA\b|\.cu[\s)";]'
    generated: { file: CMakeCache.txt, folders: [., "*", "*/*", "*/*/*"] }
    state: is not configured, and its text does not show which CUDA it compiles
    step: run `lineinfo-lint check --configure {dir}`, with `--cmake-arg` for each option that you build with
    in-commands: 'CMakeFiles[/\\]|\.dir[/\\]| -forward-unknown-to-host-compiler .* -x cu '
    in-text: 'Building (CUDA|NVCC) |-- The CUDA compiler identification|CMAKE generated file'
    runs: [make, Visual Studio]
    advice:
      flags: "`target_compile_options`, `CMAKE_CUDA_FLAGS` and `CMAKE_CUDA_ARCHITECTURES`"
      lines: add `add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)` after `project()` in the top `CMakeLists.txt`
      configure: cmake -S {dir} -B {build}{settings}
      rebuild: cmake --build {build} --clean-first
      verbose: rebuild with `cmake --build BUILD_FOLDER --clean-first --verbose`, `ninja -v` or `make VERBOSE=1`

  - name: setuptools
    files: [setup.py]
    backends: [CMake, Meson]
    signs: '(?i:CUDAExtension)|\b(nvcc|NVCC)\b[^-_]|\w\.cu["'']'
    generated:
      file: build.ninja
      folders: [build/temp.*]
      refresh: delete `{build}`, and run `lineinfo-lint run -- pip install {dir}`
      is-partial: true
    state: builds CUDA, and its commands are unknown without running it
    step: run `lineinfo-lint run -- pip install {dir}`
    in-commands: '[/\\](temp\.[\w.-]+|[\w.]+\.build-temp)[/\\]'
    in-text: 'running build_ext'
    advice:
      flags: "`extra_compile_args` in `setup.py`, and `TORCH_CUDA_ARCH_LIST`"
      lines: add `"-lineinfo"` to the `"nvcc"` list of `extra_compile_args` in `CUDAExtension(...)`
      clean: rm -rf {build}/temp.*
      rebuild: pip install --no-build-isolation {dir}
      verbose: rebuild with `pip install -v`

  - name: Python
    files: [pyproject.toml]
    backends: [CMake, Meson, setuptools]
    signs: '\w\.cu["'']|["''\s/]nvcc["''\s]'
    state: builds CUDA, and its commands are unknown without running its build backend
    step: run `lineinfo-lint run -- pip install {dir}`

  - name: Meson
    files: [meson.build]
    nests: true
    signs: '\b(project|add_languages)\s*\([^)]*''cuda''|\.cu''|find_program\s*\(\s*''nvcc'''
    generated:
      file: build.ninja
      folders: ["*", "*/*"]
      beside: meson-info
      refresh: run `meson setup --reconfigure` on its build folder, and check again
    state: is not configured, and its flags depend on its options
    step: run `meson setup {build} {dir}{settings}` and check again; `--buildtype=debugoptimized` gives line information to the sources of its `cuda` language
    switches:
      - { pattern: "option\\(\\s*'(\\w*(?:cuda|gpu))'[^)]*'boolean'[^)]*value\\s*:\\s*false", gives: -D$1=true }
      - { pattern: "option\\(\\s*'(\\w*(?:cuda|gpu))'[^)]*value\\s*:\\s*'disabled'", gives: -D$1=enabled }
    parts: [meson_options.txt, meson.options]
    in-commands: '\.p[/\\][^ ]*\.(o|obj)\b'
    in-text: 'The Meson build system|by the Meson build system|Compiling Cuda object'
    advice:
      flags: "`cuda_args` in `meson.build`, or `meson configure -Dcuda_args=...`"
      lines: "run `meson configure -Dcuda_args=-lineinfo` in the build folder, or add `add_project_arguments('-lineinfo', language: 'cuda')` to `meson.build`"
      debug: Meson adds `-G` to a debug build; run `meson configure -Dbuildtype=debugoptimized` in the build folder, which gives `-lineinfo`
      configure: meson setup {build} {dir}{settings}
      clean: ninja -C {build} -t clean
      rebuild: ninja -C {build}
      verbose: rebuild with `meson compile --clean && meson compile -v`

  - name: Autotools
    files: [configure.ac, configure.in, Makefile.am]
    parts: ["*.am", "*.m4"]
    nests: true
    signs: '\.cu\b|\$[({]NVCC[)}]|\bnvcc\s+-'
    generated: { file: Makefile, folders: [., "*", "*/*"], beside: config.status }
    state: is not configured, and its flags depend on its options
    step: run `(cd {dir} && autoreconf -i && ./configure{settings})` and check again
    switches:
      - { pattern: 'AC_ARG_WITH\(\[?(cuda)\]?,', gives: --with-$1 }
      - { pattern: 'AC_ARG_ENABLE\(\[?(cuda|gpu)\]?,', gives: --enable-$1 }
    in-commands: ' -DHAVE_CONFIG_H | -DPACKAGE_TARNAME=|\.libs/'
    in-text: 'generated by automake|Generated from Makefile\.in by configure|config\.status: creating|Making all in |make +all-(am|recursive)'
    runs: [make]
    advice:
      flags: "`Makefile.am` and `configure.ac`"
      lines: add `-lineinfo` to the nvcc flags in `Makefile.am` or `configure.ac`, and not in the generated `Makefile`
      configure: (cd {dir} && autoreconf -i && ./configure{settings})
      clean: make -C {dir} clean
      rebuild: make -C {dir}{settings}
      verbose: rebuild with `make clean && make V=1`

  - name: Bazel
    files: [BUILD, BUILD.bazel, MODULE.bazel, WORKSPACE, WORKSPACE.bazel]
    nests: true
    signs: '\b\w*cuda_(library|binary|objects|test)\s*\(|\.cu(\.cc)?["'']'
    state: builds CUDA, and its commands are unknown without running it
    step: run `bazel clean && bazel build --subcommands //... > build.log 2>&1` in `{dir}`, and check `build.log` together with the folder
    in-commands: 'bazel-out[/\\]'
    in-text: 'SUBCOMMAND: #|INFO: Analyzed '
    advice:
      flags: "`copts` in the `BUILD` file, or `--@rules_cuda//cuda:copts` in `.bazelrc`"
      lines: add `"-lineinfo"` to `copts` of the `cuda_library`, or pass `--@rules_cuda//cuda:copts=-lineinfo`
      rebuild: bazel build //...
      no-edit: bazel build --@rules_cuda//cuda:copts=-lineinfo //...
      verbose: rebuild with `bazel clean && bazel build --subcommands //...`

  - name: Visual Studio
    files: ["*.vcxproj"]
    signs: '<CudaCompile\s+Include|\bnvcc(\.exe)?"?\s+-'
    state: builds CUDA with settings that cannot be read
    step: run `msbuild -t:Rebuild -v:normal > build.log` on it, and check `build.log` together with the folder
    in-commands: ' --use-local-env | --keep-dir '
    in-text: 'Compiling CUDA source file|\.vcxproj'
    advice:
      flags: the project's properties, under CUDA C/C++
      lines: set Generate Line Number Information to Yes in the project's properties, under CUDA C/C++, Device (`GenerateLineInfo` in the `.vcxproj`)
      debug: set Generate GPU Debug Information to No in the project's properties, under CUDA C/C++, Device (`GPUDebugInfo`), or profile the Release configuration
      rebuild: msbuild {file} -t:Rebuild -p:Configuration={configuration}
      no-edit: cmd /c "set NVCC_APPEND_FLAGS=-lineinfo&& msbuild {file} -t:Rebuild -p:Configuration={configuration}"
      verbose: rebuild with `msbuild /t:Rebuild /v:normal`
      # This advice rests on the tool's documents. It was not followed with the real tool.

  - name: xmake
    files: [xmake.lua]
    nests: true
    signs: '\.cu["''|]|\badd_cu(gencodes|flags)\b'
    state: builds CUDA, and its commands are unknown without running it
    step: run `xmake project -k compile_commands` in `{dir}` and check again, or run `lineinfo-lint run -- xmake --rebuild`
    in-commands: '[/\\]\.objs[/\\]'
    in-text: 'compiling\.(release|debug|releasedbg) '
    advice:
      flags: "`add_cuflags` and `add_cugencodes` in `xmake.lua`"
      lines: add `add_cuflags("-lineinfo")` to `xmake.lua`, before the targets
      debug: xmake adds `-G` in its debug mode; run `xmake config -m releasedbg`, which gives `-lineinfo`
      rebuild: xmake --rebuild
      verbose: rebuild with `xmake --rebuild -v`

  - name: SCons
    files: [SConstruct, Sconstruct, sconstruct]
    parts: [SConscript, SCsub]
    nests: true
    signs: '\.cu["''\s]|\b(nvcc|NVCC)'
    state: builds CUDA, and its commands are unknown without running it
    step: run `scons -c && lineinfo-lint run -- scons` in `{dir}`

  - name: Waf
    files: [wscript]
    parts: [wscript_build]
    nests: true
    signs: '\.cu["''\s]|\b(nvcc|NVCC)'
    state: builds CUDA, and its commands are unknown without running it
    step: run `lineinfo-lint run -- ./waf clean build` in `{dir}`

  - name: Premake
    files: [premake5.lua, premake4.lua]
    nests: true
    signs: '\.cu["'']|\bcudaFiles\b|\bnvcc\b'
    generated: { file: Makefile, folders: [.] }
    state: is not configured
    step: run `premake5 gmake` in `{dir}` and check again

  - name: qmake
    files: ["*.pro"]
    parts: ["*.pri"]
    nests: true
    signs: '\bCUDA_SOURCES\b|\w\.cu\s|\bnvcc\s'
    generated: { file: Makefile, folders: [., "*"], beside: .qmake.stash }
    state: is not configured
    step: run `qmake` in `{dir}` and check again

  - name: GN
    files: [BUILD.gn]
    nests: true
    signs: '\w\.cu"'
    generated: { file: build.ninja, folders: ["*", "*/*"], beside: args.gn }
    state: is not configured
    step: run `gn gen out` in `{dir}` and check again

  - name: Buck
    files: [BUCK]
    nests: true
    signs: '\.cu["'']'
    state: builds CUDA, and its commands are unknown without running it
    step: build it, and check its binaries together with the folder

  - name: GYP
    files: ["*.gyp"]
    parts: ["*.gypi"]
    signs: '\.cu["'']|["'']nvcc["'']'
    state: builds CUDA, and its commands are unknown without running it
    step: run `lineinfo-lint run -- node-gyp rebuild` in `{dir}`

  - name: Gradle
    files: [build.gradle, build.gradle.kts]
    nests: true
    signs: '\.cu["'']|["'']nvcc["'']'
    state: builds CUDA, and its commands are unknown without running it
    step: run `lineinfo-lint run -- gradle --no-daemon clean build` in `{dir}`

  - name: Zig
    files: [build.zig]
    signs: '\.cu"|"nvcc"'
    state: builds CUDA, and its commands are unknown without running it
    step: run `lineinfo-lint run -- zig build` in `{dir}`, with an empty cache

  - name: FlashInfer
    in-commands: '[/\\]flashinfer[/\\]\S*cached_ops[/\\]'
    advice:
      flags: "the variables `FLASHINFER_JIT_LINEINFO`, `FLASHINFER_JIT_DEBUG` and `FLASHINFER_CUDA_ARCH_LIST`"
      lines: set `FLASHINFER_JIT_LINEINFO=1`, and run your program again
      debug: unset `FLASHINFER_JIT_VERBOSE` and `FLASHINFER_JIT_DEBUG`
      rebuild: python YOUR_PROGRAM
      verbose: check the `build.ninja` files in FlashInfer's cache

  - name: PyTorch
    in-commands: 'torch_extensions[/\\]|\.cuda\.o\b'
    advice:
      flags: "`extra_cuda_cflags` in the call to `load` or `load_inline`, and `TORCH_CUDA_ARCH_LIST`"
      lines: add `"-lineinfo"` to `extra_cuda_cflags` in the call to `load` or `load_inline`
      rebuild: python {file}
      verbose: pass `verbose=True` to `load` or `load_inline`

  - name: PyTorch extension
    in-commands: ' -DTORCH_EXTENSION_NAME='
    advice:
      flags: the extension's `extra_compile_args` or `extra_cuda_cflags`, and `TORCH_CUDA_ARCH_LIST`
      lines: add `"-lineinfo"` to the `"nvcc"` list of `extra_compile_args` in `CUDAExtension(...)`, or to `extra_cuda_cflags` in `load(...)`
      rebuild: BUILD_COMMAND
      verbose: rebuild with `pip install -v`

  - name: Cargo
    in-commands: '[/\\]build[/\\][\w-]+[-/\\][0-9a-f]{16}[/\\]out[/\\]'
    in-text: 'cargo:rerun-if-|cargo::?rustc-link'
    advice:
      flags: "`build.rs`"
      lines: add `.debug(false).flag("-lineinfo")` to the `cc` builder in `build.rs`, or `.arg("-lineinfo")` to another builder
      debug: "`cc` adds `-G` whenever the profile has debug information; add `.debug(false).flag(\"-lineinfo\")` to its builder in `build.rs`"
      clean: cargo clean -p PACKAGE
      rebuild: cargo build
      verbose: rebuild with `cargo clean && CC_ENABLE_DEBUG_OUTPUT=1 cargo build -vv`

  - name: Nsight Eclipse
    in-text: 'Invoking: NVCC Compiler'
    runs: [make]
    advice:
      flags: the project's properties, under Build, Settings, NVCC Compiler
      lines: turn on Generate line-number information in the project's properties, under Build, Settings, NVCC Compiler, Debugging
      debug: turn off Generate device debug information in the project's properties, under Build, Settings, NVCC Compiler, Debugging, or profile the Release configuration
      rebuild: make -C {dir} -B{settings}
      verbose: copy the text of the build console
      # This advice rests on the tool's documents. It was not followed with the real tool.

  - name: make
    in-text: '(?m)^g?make(\[\d+\])?: '
    runs: [PyTorch extension]
    wraps: true
    advice:
      flags: the Makefile
      lines: run `lineinfo-lint check` on the Makefile, which shows the line to change
      rebuild: make -C {dir} -B{settings}
      verbose: rebuild with `make V=1 VERBOSE=1`, or run lineinfo-lint on the Makefile

# Files that can run nvcc, but are often not a part of the build. They are listed, and do not fail a check.
scripts: ["*.sh", "*.bash", "*.bat", "*.cmd", "*.ps1", "*.slurm", "*.sbatch", "*.ipynb", "*.mk", "*.mak", "Makefile*", "makefile*", "Dockerfile*", justfile, Justfile, Taskfile.yml, Rakefile, Tupfile]

# Folders that hold the code of other projects. Letter case, `-` and `_` do not count.
vendored: [thirdparty, 3rdparty, external, externals, extern, vendor, vendored, submodules, subprojects, deps, dependencies, nodemodules, sitepackages]

# A folder or file that has one of these as a word of its name holds a port for another vendor's GPUs.
twins: [hip, rocm, hipified, sycl, dpct, oneapi, musa]

# Projects that builds often fetch, and that compile no CUDA. Letter case, `-` and `_` do not count.
without-cuda: [
  absl, abseil, abseilcpp, argparse, benchmark, catch, catch2, cli11, cxxopts, doctest, eigen, eigen3, fftw, fftw3, fftw3f, fmt, gflags,
  glfw, glm, glog, googlebenchmark, googletest, gtest, imgui, json, nanobind, nlohmannjson, protobuf, pybind11, spdlog, stb, xsimd, yamlcpp, zlib,
]

# Signs of device code in files other than `.cu` files. The first row that matches a file wins.
# run-time: the program compiles kernels as it runs.
# offload:  the file has device code if its compiler targets a GPU.
# kernel:   the file defines a kernel.
device-code:
  - { kind: run-time, name: NVRTC, pattern: 'nvrtcCompileProgram\s*\(|jitify2?::|nvrtc::compile_ptx' }
  - { kind: run-time, name: CuPy, pattern: '\b(cupy|cp)\.Raw(Kernel|Module)\(' }
  - { kind: run-time, name: PyCUDA, pattern: 'pycuda\.compiler' }
  - { kind: run-time, name: cuda.core, pattern: '\bProgramOptions\(' }
  - { kind: run-time, name: nvcc, except: 'nvcc["'', ]+(--version|-V)|["'']nvcc["'']\s*:', pattern: '(?s)\b(system|popen|Popen|exec[lv]p?e?|posix_spawnp?|subprocess\.\w+|call_external_command)\s*\([^;]{0,200}?nvcc|["''/]nvcc["'' ].{0,2000}?\b(system|popen|subprocess\.\w+)\s*\(' }
  - { kind: offload, name: Kokkos, pattern: '\bKOKKOS_(CLASS_)?LAMBDA\b|\bKokkos::parallel_(for|reduce|scan)\b' }
  - { kind: offload, name: RAJA, pattern: '\bRAJA::(forall|kernel|launch)\b' }
  - { kind: offload, name: OpenACC, pattern: '(?i)(pragma\s+|\$)acc\s+(parallel|kernels|serial)\b' }
  - { kind: offload, name: OpenMP offloading, pattern: '(?i)(pragma\s+|\$)omp\s+target\b' }
  - { kind: offload, name: CUDA Fortran, pattern: '(?i)attributes\s*\(\s*global\s*\)|\$cuf\s+kernel\b' }
  - { kind: kernel, name: CUDA, pattern: '__global__\s+\w|@(cuda|triton)\.jit' }
