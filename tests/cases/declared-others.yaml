# Visual Studio projects, notebooks, projects that are judged by their text, and the advice for logs.
#
# files, sources: what the project has. Each source gets a kernel.
# arguments:      for `check`.
# status, compiles, rule, says, omits: what `check` must give.
# fixed:          the files that `--fix --unsafe-fixes` changes, with their new text.

- name: "Release gets the setting in its own group"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <CodeGeneration>compute_86,sm_86</CodeGeneration>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 1
  fixed:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <CodeGeneration>compute_86,sm_86</CodeGeneration>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>

- name: "a configuration with no group gets one"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 1
  fixed:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>

- name: "Debug has -G by default"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
  status: 0
  rule: "unoptimized-device-code"
  says: ["GPUDebugInfo"]

- name: "a file can turn the setting off"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu"><GenerateLineInfo>false</GenerateLineInfo></CudaCompile>
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 1
  fixed:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu"><GenerateLineInfo>false</GenerateLineInfo><GenerateLineInfo Condition="'$(Configuration)'=='Release'">true</GenerateLineInfo></CudaCompile>
        </ItemGroup>
      </Project>

- name: "an excluded file is not compiled"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" /><CudaCompile Include="old.cu" GenerateLineInfo="false" ExcludedFromBuild="true" />
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 0
  compiles: 1

- name: "a sheet, a property and earlier options count"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <Import Project="props\cuda.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <AdditionalOptions>-O3 %(AdditionalOptions)</AdditionalOptions>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
    props/cuda.props: |
      <Project>
        <PropertyGroup Condition="'$(Configuration)' != 'debug' And !Exists('off')"><Lines>-lineinfo</Lines></PropertyGroup>
        <ItemDefinitionGroup>
          <CudaCompile>
            <AdditionalOptions>$(Lines)</AdditionalOptions>
          </CudaCompile>
        </ItemDefinitionGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 0

- name: "a missing sheet may hold the setting"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <Import Project="..\common.props" />
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 2

- name: "the toolkit of the project rejects an old target"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup>
          <ProjectConfiguration Include="Debug|x64" />
          <ProjectConfiguration Include="Release|x64" />
        </ItemGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemDefinitionGroup Condition="'$(Configuration)|$(Platform)'=='Release|x64'">
          <CudaCompile>
            <GenerateLineInfo>true</GenerateLineInfo>
            <CodeGeneration>compute_35,sm_35</CodeGeneration>
          </CudaCompile>
        </ItemDefinitionGroup>
        <ItemGroup>
          <CudaCompile Include="k.cu" />
        </ItemGroup>
      </Project>
  arguments: ["--build-type=Release"]
  status: 1
  rule: "rejected-flags"

- name: "a shell command is located by its cell"
  files:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["x = 1"]}, {"cell_type": "code", "source": ["%cd src\n", "!nvcc -arch=sm_75 k.cu -o k\n", "!./k"]}]}
  status: 1
  says: ["cell 3", "src/k.cu"]
  compiles: 1
  fixed:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["x = 1"]}, {"cell_type": "code", "source": ["%cd src\n", "!nvcc -lineinfo -arch=sm_75 k.cu -o k\n", "!./k"]}]}

- name: "a Makefile that a cell writes is followed"
  files:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["%%writefile Makefile\n", "all:\n", "\tnvcc -arch=sm_75 -lineinfo k.cu"]}, {"cell_type": "code", "source": ["%%bash\n", "make"]}]}
  arguments: ["a.ipynb"]
  status: 0
  compiles: 1

- name: "a Python value in a command is unknown"
  files:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["!nvcc {flags} k.cu"]}]}
  arguments: ["a.ipynb"]
  status: 2

- name: "a cell that nvcc4jupyter compiles"
  files:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["%%cuda -c \"-lineinfo\"\n", "int main() {}"]}, {"cell_type": "code", "source": ["%%cuda\n", "int main() {}"]}]}
  status: 1
  compiles: 2
  says: ["cell 3"]

- name: "an extension in a notebook"
  files:
    a.ipynb: |
      {"cells": [{"cell_type": "markdown", "source": ["!nvcc -c not.cu"]}, {"cell_type": "code", "source": ["!pip install ninja\n", "from torch.utils.cpp_extension import load_inline"]}, {"cell_type": "code", "source": ["load_inline(\"a\", \"\", cuda_sources=code)"]}]}
  status: 1
  says: ["cell 3", "extra_cuda_cflags"]

- name: "a project that runs nvcc and has no line flag"
  files:
    meson.build: |
      nvcc = find_program('nvcc')
      nvcc_arguments = ['-c']
      custom_target(input: 'k.cu')
  sources: ["k.cu"]
  status: 1
  says: ["meson.build:2:1", "meson setup build . && lineinfo-lint run"]

- name: "Meson's own language depends on the build type"
  files:
    meson.build: |
      project('p', 'cuda')
      find_program('nvcc')
      library('k', 'k.cu')
    meson_options.txt: |
      option('use_cuda', type: 'boolean', value: false)
  sources: ["k.cu"]
  status: 2
  says: ["meson setup build . -Duse_cuda=true"]

- name: "a flag in a macro file leaves the verdict open"
  files:
    configure.ac: |
      AC_ARG_WITH([cuda], [])
    m4/cuda.m4: |
      NVCCFLAGS="$NVCCFLAGS -lineinfo"
    Makefile.am: |
      .cu.o:
      	$(NVCC) -c k.cu
  sources: ["k.cu"]
  status: 2
  says: ["`autoreconf -i && ./configure --with-cuda`"]

- name: "a generated Makefile names its template"
  files:
    Makefile.am: |
      FLAGS = @CUDA_FLAGS@
      .cu.o:
      	nvcc $(FLAGS) -c $<
    Makefile: |
      # Makefile.in generated by automake 1.16 from Makefile.am.
      FLAGS = -arch=sm_90
      all:
      	nvcc $(FLAGS) -c k.cu
  sources: ["k.cu"]
  status: 1
  says: ["Makefile.am:1:1", "make clean && lineinfo-lint run --add-lineinfo -- make`"]
  omits: ["-B", "by hand"]

- name: "the way with no edit has the user's goals"
  files:
    Makefile: |
      k:
      	nvcc -arch=sm_90 -DTORCH_EXTENSION_NAME=k -c k.cu
  arguments: ["--make-arg=k", "--make-arg=A=b c"]
  status: 1
  says: ["run --add-lineinfo -- make -B k 'A=b c'"]
  omits: ["extra_compile_args"]

- name: "Meson"
  files:
    build.log: |
      nvcc -G -arch=sm_90 -o app.p/k.cu.o -c ../k.cu
  arguments: ["build.log"]
  status: 0
  says: ["-Dbuildtype=debugoptimized"]
  omits: []

- name: "CMake under Visual Studio"
  files:
    build.log: |
      Compiling CUDA source file k.cu...
      nvcc -arch=sm_90 --use-local-env -c k.cu -o app.dir/Release/k.obj
  arguments: ["build.log"]
  status: 1
  says: ["add_compile_options"]
  omits: ["GenerateLineInfo"]

- name: "MSBuild"
  files:
    build.log: |
      C:\demo>"C:\Program Files\CUDA\bin\nvcc.exe" -arch=sm_90 --use-local-env -c -o x64\k.obj "C:\demo\k.cu"
  arguments: ["build.log"]
  status: 1
  says: ["GenerateLineInfo", "after:  \"C:\\Program Files\\CUDA\\bin\\nvcc.exe\" -lineinfo"]
  omits: ["run --add-lineinfo"]

- name: "scikit-build"
  files:
    build.log: |
      *** scikit-build-core 0.11
      nvcc -arch=sm_90 -c k.cu -o CMakeFiles/k.dir/k.cu.o
  arguments: ["build.log"]
  status: 1
  says: ["-- pip install ."]
  omits: []

- name: "xmake"
  files:
    build.log: |
      nvcc -c -arch=sm_90 -o build/.objs/k/linux/x86_64/release/k.cu.o k.cu
  arguments: ["build.log"]
  status: 1
  says: ["add_cuflags"]
  omits: []

- name: "Bazel"
  files:
    build.log: |
      nvcc -arch=sm_90 -c k.cu -o bazel-out/k8-opt/bin/k.o
  arguments: ["build.log"]
  status: 1
  says: ["copts", "bazel build --@rules_cuda//cuda:copts=-lineinfo"]
  omits: []

- name: "a Bazel log that is verbose already"
  files:
    build.log: |
      SUBCOMMAND: # //a [action 'Compiling a.cu.cc', configuration: 0a]
      bin/crosstool_wrapper_driver_is_not_gcc -x cuda --cuda-gpu-arch=sm_80 -c a.cu.cc -o bazel-out/a.o
  arguments: ["build.log"]
  status: 2
  says: ["not a known compiler"]
  omits: ["--subcommands"]

- name: "two tools in one log prove neither"
  files:
    build.log: |
      Invoking: NVCC Compiler
      running build_ext
      nvcc -arch=sm_90 -c k.cu
  arguments: ["build.log"]
  status: 1
  says: ["-- BUILD_COMMAND"]
  omits: ["extra_compile_args", "properties"]

- name: "NVIDIA's sheet resets what came before it"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup><ProjectConfiguration Include="Release|x64" /></ItemGroup>
        <Import Project="$(VCTargetsPath)\Microsoft.Cpp.Default.props" />
        <ItemDefinitionGroup><CudaCompile><GenerateLineInfo>true</GenerateLineInfo></CudaCompile></ItemDefinitionGroup>
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <ItemGroup><CudaCompile Include="k.cu" /></ItemGroup>
      </Project>
  sources: ["k.cu"]
  status: 1

- name: "an import is decided once"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup><ProjectConfiguration Include="Release|x64" /></ItemGroup>
        <Import Project="$(VCTargetsPath)\Microsoft.Cpp.Default.props" />
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <Import Project="lines.props" Condition="'$(Seen)' == ''" />
        <ItemGroup><CudaCompile Include="k.cu" /></ItemGroup>
      </Project>
    lines.props: |
      <Project><PropertyGroup><Seen>yes</Seen></PropertyGroup><ItemDefinitionGroup><CudaCompile><GenerateLineInfo>true</GenerateLineInfo></CudaCompile></ItemDefinitionGroup></Project>
  sources: ["k.cu"]
  status: 0

- name: "a project's own sheet may have CUDA in its name"
  files:
    a.vcxproj: |
      <Project>
        <ItemGroup><ProjectConfiguration Include="Release|x64" /></ItemGroup>
        <Import Project="$(VCTargetsPath)\Microsoft.Cpp.Default.props" />
        <Import Project="$(VCTargetsPath)\BuildCustomizations\CUDA 12.6.props" />
        <Import Project="Cuda$(Configuration).props" />
        <ItemGroup><CudaCompile Include="k.cu" /></ItemGroup>
      </Project>
    CudaRelease.props: |
      <Project><ItemDefinitionGroup><CudaCompile><GenerateLineInfo>true</GenerateLineInfo></CudaCompile></ItemDefinitionGroup></Project>
  sources: ["k.cu"]
  status: 0

- name: "a cell that only IPython can run hides no other"
  files:
    a.ipynb: |
      {"nbformat": 4, "cells": [{"cell_type": "code", "source": "ls -l data"},
       {"cell_type": "code", "source": "pip install ninja"},
       {"cell_type": "code", "source": "from torch.utils.cpp_extension import load\nload('k', ['k.cu'])"}]}
  sources: ["k.cu"]
  status: 1
  compiles: 1

- name: "MSBuild repeats a command in any language"
  files:
    build.log: |
      C:\CUDA 12.6.targets(799,9): error MSB3721: la commande ""C:\CUDA\bin\nvcc.exe" -arch=sm_86 --compile -o k.obj "C:\k.cu"" a rendu le code 2. [C:\a.vcxproj]
  status: 1
  arguments: ["build.log"]
  compiles: 1

- name: "a warning of nvcc shows -G"
  files:
    build.log: |
      Compiling k.cu > k.o
      nvcc warning : '--device-debug (-G)' overrides '--generate-line-info (-lineinfo)'
  status: 2
  arguments: ["build.log"]
  says: ["`-G`"]

- name: "an argument of a script may be a source"
  files:
    go.sh: |
      nvcc -arch=sm_90 -lineinfo -c k.cu
      nvcc -arch=sm_90 k.o "$1"
  sources: ["k.cu"]
  status: 2
  arguments: ["go.sh"]

- name: "a cd may fail"
  files:
    go.sh: |
      F=-lineinfo
      cd missing || F=-O2
      nvcc -arch=sm_90 $F -c k.cu
  sources: ["k.cu"]
  status: 2
  arguments: ["go.sh"]

- name: "a project's own nvcc script decides on the flags"
  files:
    Makefile: |
      all: ; ./nvcc -arch=sm_90 -lineinfo -c k.cu
    nvcc: |
      #!/bin/sh
      /usr/local/cuda/bin/nvcc -arch=sm_90 -c k.cu
  sources: ["k.cu"]
  status: 1

- name: "a Makefile that needs an argument says which"
  files:
    Makefile: |
      ifndef SDK
      $(error SDK is not set)
      endif
      all: ; nvcc -c k.cu
  sources: ["k.cu"]
  status: 2
  says: ["SDK is not set", "--make-arg"]
  omits: ["lineinfo-lint run"]

- name: "a host architecture of clang gets no device lines"
  files:
    Makefile: |
      all: ; clang++ -O2 --cuda-gpu-arch=sm_90 -Xarch_aarch64 -gline-tables-only -c k.cu
  sources: ["k.cu"]
  status: 1

- name: "a list of codes needs brackets"
  files:
    Makefile: |
      all: ; nvcc -lineinfo -gencode arch=compute_90,code=sm_90,compute_90 -c k.cu
  sources: ["k.cu"]
  status: 1
  rule: "rejected-flags"
  says: ["code=[sm_90,compute_90]"]

- name: "a GPU that the toolkit has dropped needs an older one"
  files:
    Makefile: |
      all: ; nvcc -lineinfo -arch=sm_80 -c k.cu
  sources: ["k.cu"]
  status: 1
  arguments: ["--cuda=13.0", "--gpu=sm_70"]
  says: ["an older toolkit"]
  omits: ["-gencode"]

- name: "a script of an old Autoconf is not followed"
  files:
    Makefile: |
      all: ; sh configure; nvcc -arch=sm_90 -lineinfo -c k.cu
    configure: |
      #!/bin/sh
      # Generated automatically using autoconf.
      nvcc -c conftest.cu
  sources: ["k.cu"]
  arguments: ["Makefile"]
  status: 0
  compiles: 1
