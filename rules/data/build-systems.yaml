# Build systems whose own files the linter does not evaluate.
#
# files:      the names of the files that start a project. A name can have one `*`.
# parts:      the names of other files of a project. They count only in or below its folder.
# nests:      whether a file in a subfolder belongs to the project above it.
# backends:   the systems that it can pass the build to.
# signs:      a regular expression. A match outside a comment shows that the project builds CUDA.
# generated:  what the linter can read after the project is configured.
#   file:       its name.
#   folders:    patterns for its folder, relative to the project.
#   beside:     a file in that folder that only this system writes.
#   refresh:    set if the system writes the file again after the project changes: the step that does so.
#   is-partial: whether it can describe only a part of the project.
# state, step: the message. `{dir}` is the project's folder, and `{build}` is the folder `build` in it.

systems:
  - name: CMake
    files: [CMakeLists.txt]
    parts: ["*.cmake"]
    nests: true
    signs: '(?i:project|enable_language)\s*\([^)]*[\s("]CUDA[\s)"]|(?i:enable_language)\s*\(CUDA\b|(?i:\bcuda_(add_library|add_executable|compile\w*))\s*\(|\bLANGUAGE\s+CUDA\b|\.cu[\s)";]'
    generated: { file: CMakeCache.txt, folders: [., "*", "*/*", "*/*/*"] }
    state: is not configured (lineinfo-lint does not configure it, because that runs the project's code)
    step: run `cmake -S {dir} -B {build}` and check again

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
    state: is not configured
    step: run `meson setup {build} {dir}` and check again

  - name: Autotools
    files: [configure.ac, configure.in, Makefile.am]
    parts: ["*.am"]
    nests: true
    signs: '\.cu\b|\$[({]NVCC[)}]|\bnvcc\s+-'
    generated: { file: Makefile, folders: [., "*", "*/*"], beside: config.status }
    state: is not configured
    step: run `autoreconf -i && ./configure` in `{dir}`, with the options that enable CUDA, and check again

  - name: Bazel
    files: [BUILD, BUILD.bazel, MODULE.bazel, WORKSPACE, WORKSPACE.bazel]
    nests: true
    signs: '\b\w*cuda_(library|binary|objects|test)\s*\(|\.cu(\.cc)?["'']'
    state: builds CUDA, and its commands are unknown without running it
    step: run `bazel clean && bazel build --subcommands //... > build.log 2>&1` in `{dir}`, and check `build.log` together with the folder

  - name: Visual Studio
    files: ["*.vcxproj"]
    signs: '<CudaCompile\s+Include|\bnvcc(\.exe)?"?\s+-'
    state: builds CUDA, and lineinfo-lint does not read its settings
    step: run `msbuild -t:Rebuild -v:normal > build.log` on it, and check `build.log` together with the folder

  - name: xmake
    files: [xmake.lua]
    nests: true
    signs: '\.cu["''|]|\badd_cu(gencodes|flags)\b'
    state: builds CUDA, and its commands are unknown without running it
    step: run `xmake project -k compile_commands` in `{dir}` and check again, or run `lineinfo-lint run -- xmake --rebuild`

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

# Files that can run nvcc, but are often not a part of the build. They are listed, and do not fail a check.
scripts: ["*.sh", "*.bash", "*.bat", "*.cmd", "*.ps1", "*.slurm", "*.sbatch", "*.ipynb", "*.mk", "*.mak", "Makefile*", "makefile*", "Dockerfile*", justfile, Justfile, Taskfile.yml, Rakefile, Tupfile]

# Folders that hold the code of other projects. Letter case, `-` and `_` do not count.
vendored: [thirdparty, 3rdparty, external, externals, extern, vendor, vendored, submodules, subprojects, deps, dependencies, nodemodules, sitepackages]

# A folder or file that has one of these as a word of its name holds a port for another vendor's GPUs.
twins: [hip, rocm, hipified, sycl, dpct, oneapi, musa]
