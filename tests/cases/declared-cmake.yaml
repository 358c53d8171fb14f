# CMake projects that are not configured.
#
# files, sources: what the project has. Each source gets a kernel.
# arguments:      for `check`.
# status, compiles, rule, says, omits: what `check` must give.
# fixed:          the files that `--fix --unsafe-fixes` changes, with their new text.

- name: "one line reaches every target, however it is made"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      function(add_part name)
        cmake_parse_arguments(ARG "" "" SOURCES ${ARGN})
        add_library(part_${name} ${ARG_SOURCES})
      endfunction()
      add_part(a SOURCES a.cu)
      add_subdirectory(lib)
    lib/CMakeLists.txt: |
      file(GLOB_RECURSE all *.cu *.cpp)
      add_part(b SOURCES ${all})
  status: 1
  sources: ["a.cu", "lib/b.cu", "lib/deep/c.cu"]
  compiles: 3
  says: ["CMakeLists.txt:6:1"]
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      function(add_part name)
        cmake_parse_arguments(ARG "" "" SOURCES ${ARGN})
        add_library(part_${name} ${ARG_SOURCES})
      endfunction()
      add_part(a SOURCES a.cu)
      add_subdirectory(lib)

- name: "only the target that lacks the flag is edited"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE -lineinfo)
      add_library(b b.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE -lineinfo)
      add_library(b b.cu)
      target_compile_options(b PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

- name: "a target that replaces its options gets its own line"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      set_target_properties(a PROPERTIES COMPILE_FLAGS -O3)
      add_library(b b.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(a a.cu)
      set_target_properties(a PROPERTIES COMPILE_FLAGS -O3)
      add_library(b b.cu)

- name: "a flag in an included module counts"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
      include(Flags)
      include(CTest)
      add_library(a a.cu)
    cmake/Flags.cmake: |
      string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")
  status: 0

- name: "the flags variable is read at the end of the directory"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -lineinfo")
  status: 0

- name: "a flag that a later set() drops does not pass"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      set(CMAKE_CUDA_FLAGS -lineinfo)
      set(CMAKE_CUDA_FLAGS -O3)
      add_library(a a.cu)
  status: 1
  says: ["CMakeLists.txt:3:1"]

- name: "a flag that a function keeps to itself does not pass"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      function(f)
        set(CMAKE_CUDA_FLAGS -lineinfo)
      endfunction()
      f()
      add_library(a a.cu)
  status: 2

- name: "a macro sets the flag for its caller"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      macro(f flag)
        set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} ${flag}")
      endmacro()
      f(-lineinfo)
      add_library(a a.cu)
  status: 0

- name: "directory options miss an earlier target"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(b b.cu)
  status: 1
  says: ["affects 1 compile: a.cu"]

- name: "a flag for C++ alone does not pass"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-lineinfo>)
  status: 1
  says: ["keeps this flag from CUDA"]

- name: "a linked library passes on its interface options"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(flags INTERFACE)
      add_library(p::flags ALIAS flags)
      target_compile_options(flags INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(a a.cu)
      target_link_libraries(a PRIVATE p::flags)
  status: 0

- name: "a flag under an unknown condition is not certain"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER 12)
        list(APPEND flags -lineinfo)
      endif()
      add_library(a a.cu)
      target_compile_options(a PRIVATE ${flags})
  status: 2
  says: ["check --configure CMakeLists.txt"]

- name: "a flag in both branches is certain"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      if(MPI_FOUND)
        set(flags -O2 -lineinfo)
      else()
        set(flags -lineinfo -O3)
      endif()
      add_library(a a.cu)
      target_compile_options(a PRIVATE ${flags})
  status: 0

- name: "a flag in the same branch as its target is certain"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      if(MPI_FOUND)
        add_library(a a.cu)
        target_compile_options(a PRIVATE -lineinfo)
      endif()
  status: 0

- name: "a flag after a possible return is not certain"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      if(MPI_FOUND)
        return()
      endif()
      target_compile_options(a PRIVATE -lineinfo)
  status: 2

- name: "both switches are named"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(GPU "" OFF)
      option(TUNE "" OFF)
      if(GPU)
        add_library(a a.cu)
        if(TUNE)
          target_compile_options(a PRIVATE -lineinfo)
        endif()
      endif()
  status: 1
  says: ["cmake -S . -B build -DGPU=ON -DTUNE=ON &&"]

- name: "given arguments settle a switch"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(TUNE "" OFF)
      add_library(a a.cu)
      if(TUNE)
        target_compile_options(a PRIVATE -lineinfo)
      endif()
  status: 1
  arguments: ["--cmake-arg=-DOTHER=1"]
  says: ["own switch: `cmake -S . -B build -DOTHER=1 -DTUNE=ON &&"]

- name: "a build type can be the switch"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release)
      endif()
      set(CMAKE_CUDA_FLAGS_RELWITHDEBINFO -lineinfo)
      add_library(a a.cu)
  status: 1
  says: ["-DCMAKE_BUILD_TYPE=RelWithDebInfo"]

- name: "the requested build type has its flags"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE $<$<CONFIG:RelWithDebInfo>:-lineinfo>)
  status: 0
  arguments: ["--build-type=RelWithDebInfo"]

- name: "-G for Debug alone settles nothing else"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      set(CMAKE_CUDA_FLAGS_DEBUG "-g -G")
      add_library(a a.cu)
  status: 1
  rule: "missing-lineinfo"

- name: "a preset can be the switch"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
    CMakePresets.json: |
      {"configurePresets": [{"name": "base", "hidden": true, "toolchainFile": "tools.cmake"}, {"name": "tune", "inherits": "base"}]}
    tools.cmake: |
      set(CMAKE_CUDA_FLAGS_INIT -lineinfo)
  status: 2
  says: ["the preset `tune`", "lineinfo-lint init"]

- name: "a preset can hold the flag"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
    CMakePresets.json: |
      {"configurePresets": [{"name": "tune", "cacheVariables": {"CMAKE_CUDA_FLAGS": "-lineinfo"}}]}
  status: 2
  says: ["the preset `tune`", "lineinfo-lint init"]

- name: "a missing file may hold the flag"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      include(third_party/tools/flags.cmake)
      add_library(a a.cu)
  status: 2

- name: "text from a file may hold the flag"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      file(READ options.txt extra)
      set(CMAKE_CUDA_FLAGS "${extra}")
      add_library(a a.cu)
  status: 2

- name: "a comment or a message is no flag"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      # -lineinfo
      message(STATUS "pass -lineinfo")
      add_library(a a.cu)
  status: 1

- name: "a flag for the host compiler is misrouted"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      set(CMAKE_CUDA_FLAGS "-Xcompiler -lineinfo")
      add_library(a a.cu)
  status: 1
  rule: "misrouted-lineinfo"

- name: "a misspelled flag is corrected"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      set(CMAKE_CUDA_FLAGS "-O3 -linfo")
      add_library(a a.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      set(CMAKE_CUDA_FLAGS "-O3 -lineinfo")
      add_library(a a.cu)

- name: "FindCUDA has its own variable"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      find_package(CUDA)
      cuda_add_library(a a.cu)
      cuda_add_executable(b b.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      find_package(CUDA)
      list(APPEND CUDA_NVCC_FLAGS -lineinfo)
      cuda_add_library(a a.cu)
      cuda_add_executable(b b.cu)

- name: "a place that a later set() undoes fails its proof"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      find_package(CUDA)
      set(CUDA_NVCC_FLAGS -O3)
      cuda_add_library(a a.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      find_package(CUDA)
      set(CUDA_NVCC_FLAGS -O3)
      list(APPEND CUDA_NVCC_FLAGS -lineinfo)
      cuda_add_library(a a.cu)

- name: "a custom command gets no CUDA flags"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(b b.cu)
      add_custom_command(OUTPUT a.ptx COMMAND ${CMAKE_CUDA_COMPILER} -ptx a.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(b b.cu)
      add_custom_command(OUTPUT a.ptx COMMAND ${CMAKE_CUDA_COMPILER} -lineinfo -ptx a.cu)

- name: "a C++ file can be compiled as CUDA"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cpp)
      set_source_files_properties(a.cpp PROPERTIES LANGUAGE CUDA)
  status: 1
  compiles: 1

- name: "unknown sources do not pass while a source is left"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE -lineinfo)
      get_property(more GLOBAL PROPERTY KERNELS)
      add_library(b ${more})
  status: 2
  sources: ["a.cu", "b.cu"]

- name: "a subfolder has the flags of the project above it"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_subdirectory(lib)
    lib/CMakeLists.txt: |
      add_library(a a.cu)
    .git/HEAD: |
      x
  status: 0
  arguments: ["lib"]

- name: "scikit-build-core chooses options"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(TUNE "" OFF)
      add_library(a a.cu)
      if(TUNE)
        target_compile_options(a PRIVATE -lineinfo)
      endif()
    pyproject.toml: |
      [build-system]
      build-backend = "scikit_build_core.build"
      [tool.scikit-build.cmake.define]
      TUNE = true
  status: 0

- name: "an option that the wheel turns off is still the switch for CUDA"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(USE_GPU "" ON)
      if(USE_GPU)
        add_library(a a.cu)
      endif()
    pyproject.toml: |
      [build-system]
      build-backend = "scikit_build_core.build"
      [tool.scikit-build.cmake.define]
      USE_GPU = "OFF"
  status: 1
  says: ["pip install . -Ccmake.args=-DUSE_GPU=ON"]

- name: "a Makefile that only runs CMake hides nothing"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
      add_library(a a.cu)
    Makefile: |
      all:
      	cd build && cmake .. && $(MAKE)
  status: 0

- name: "the switch of a Makefile beside it is still named"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
    Makefile: |
      all:
      ifeq ($(GPU),1)
      	nvcc -c a.cu
      endif
  status: 1
  sources: ["a.cu"]
  says: ["`Makefile` is built with `GPU=1`"]
  omits: ["skipped"]

- name: "an ignore comment applies to its target"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      # lineinfo-lint: ignore[missing-lineinfo]
      add_library(a a.cu)
  status: 0

- name: "the configuration names what is read"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
    .lineinfo-lint.yaml: |
      paths: [good]
    good/Makefile: |
      all:
      	nvcc -arch=sm_90 -lineinfo -c b.cu
  status: 0

- name: "a source's property is replaced"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(k k.cu)
      set_source_files_properties(k.cu PROPERTIES COMPILE_OPTIONS -lineinfo)
      set_source_files_properties(k.cu PROPERTIES COMPILE_OPTIONS -w)
  sources: [k.cu]
  status: 1

- name: "removing an item does not define a list"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(k k.cu)
      list(REMOVE_ITEM extra -w)
      if(NOT DEFINED extra)
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: [k.cu]
  status: 0

- name: "a fix avoids the build in which an option and a build type together give -G"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(CHECKS "" OFF)
      if(CHECKS)
        set(CMAKE_CUDA_FLAGS_DEBUG -G)
      endif()
      add_library(a a.cu)
  status: 1
  fixed:
    CMakeLists.txt: |
      project(p CUDA)
      add_compile_options($<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<NOT:$<AND:$<BOOL:${CHECKS}>,$<CONFIG:Debug>>>>:-lineinfo>)
      option(CHECKS "" OFF)
      if(CHECKS)
        set(CMAKE_CUDA_FLAGS_DEBUG -G)
      endif()
      add_library(a a.cu)

- name: "a file that is not read may call a function with the flag, whatever the arguments are"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      function(tune)
        add_compile_options(-lineinfo)
      endfunction()
      include(${SITE_DIR}/Site.cmake)
      add_library(a a.cu)
  arguments: [--cmake-arg=-DOTHER=ON]
  status: 2

- name: "the first value of the flags for a build type comes from its INIT variable"
  files:
    CMakeLists.txt: |
      set(CMAKE_BUILD_TYPE Release)
      set(CMAKE_CUDA_FLAGS_RELEASE_INIT "-lineinfo")
      project(p CUDA)
      add_library(a a.cu)
  arguments: [--build-type, Release]
  status: 0

- name: "a function with the flag may be called in a way that is not followed"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      function(tune)
        target_compile_options(a PRIVATE -lineinfo)
      endfunction()
      add_library(a a.cu)
      cmake_language(DEFER CALL tune)
  arguments: [--cmake-arg=-DOTHER=ON]
  status: 2

- name: "the release build can be the switch"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(a a.cu)
      target_compile_options(a PRIVATE $<$<CONFIG:Release>:-lineinfo>)
  status: 1
  says: ["-DCMAKE_BUILD_TYPE=Release &&"]

- name: "an argument that turns CUDA off is not overridden"
  files:
    CMakeLists.txt: |
      project(p CXX)
      option(USE_CUDA "" OFF)
      if(USE_CUDA)
        enable_language(CUDA)
        add_library(a a.cu)
      endif()
  arguments: [--cmake-arg=-DUSE_CUDA=OFF]
  status: 2

- name: "a fix avoids the option under which a function adds -G"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(CHECKS "" OFF)
      function(checked name)
        target_compile_options(${name} PRIVATE -G)
      endfunction()
      add_library(a a.cu)
      if(CHECKS)
        checked(a)
      endif()
  status: 1
  says: ["$<NOT:$<BOOL:${CHECKS}>>"]

- name: "a fix avoids the option that adds a folder with -G"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      option(TESTS "" OFF)
      add_library(a a.cu)
      add_library(b b.cu)
      if(TESTS)
        add_subdirectory(tests)
      endif()
    tests/CMakeLists.txt: |
      add_executable(t t.cu)
      target_compile_options(t PRIVATE -G)
  status: 1
  says: ["target_compile_options(a PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)"]

- name: "a cache entry that CMake has made stays as it is"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set(CMAKE_CUDA_FLAGS -lineinfo CACHE STRING "")
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 1

- name: "FORCE replaces it"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set(CMAKE_CUDA_FLAGS -lineinfo CACHE STRING "" FORCE)
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 0

- name: "CTest turns the tests on"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      include(CTest)
      if(BUILD_TESTING)
        add_library(k k.cu)
      endif()
  sources: ["k.cu"]
  status: 1
  compiles: 1
  omits: ["-DBUILD_TESTING"]

- name: "under the old policy an option discards a variable"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.10)
      project(p CUDA)
      set(LINES ON)
      option(LINES "" OFF)
      add_library(k k.cu)
      if(LINES)
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 1

- name: "under the new policy it keeps it"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set(LINES ON)
      option(LINES "" OFF)
      add_library(k k.cu)
      if(LINES)
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 0

- name: "a guarded file runs once"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      include(flags.cmake)
      set(CMAKE_CUDA_FLAGS -O2)
      include(flags.cmake)
      add_library(k k.cu)
    flags.cmake: |
      include_guard()
      set(CMAKE_CUDA_FLAGS -lineinfo)
  sources: ["k.cu"]
  status: 1

- name: "an empty condition is false, and its variable is a switch"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      if(${LINES})
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 1
  says: ["-DLINES=ON"]

- name: "aux_source_directory appends"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      aux_source_directory(one all)
      aux_source_directory(two all)
      add_library(k ${all})
  sources: ["one/a.cu", "two/b.cu"]
  status: 1
  compiles: 2

- name: "a loop moves the kernels to another target"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set(all k.cu h.cpp)
      foreach(one ${all})
        string(REGEX MATCH "cu$" found ${one})
        if(found)
          list(APPEND kernels ${one})
        endif()
      endforeach()
      list(REMOVE_ITEM all ${kernels})
      add_library(host ${all})
      add_library(k ${kernels})
      target_compile_options(k PRIVATE -lineinfo)
  sources: ["k.cu"]
  status: 0
  compiles: 1

- name: "cmake_path leaves its input alone"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      foreach(file a.cu b.cu)
        cmake_path(GET file STEM stem)
        add_library(${stem} ${file})
      endforeach()
  sources: ["a.cu", "b.cu"]
  status: 1
  compiles: 2

- name: "a property of a source holds only in its folder"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set_source_files_properties(lib/k.cu PROPERTIES COMPILE_OPTIONS -lineinfo)
      add_subdirectory(lib)
    lib/CMakeLists.txt: |
      add_library(k k.cu)
  sources: ["lib/k.cu"]
  status: 1

- name: "a header is not compiled"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu part.cu)
      set_property(SOURCE part.cu PROPERTY HEADER_FILE_ONLY ON)
      target_compile_options(k PRIVATE -lineinfo)
  sources: ["k.cu", "part.cu"]
  status: 0
  compiles: 1

- name: "the user of an interface library compiles its sources"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(parts INTERFACE)
      target_sources(parts INTERFACE ${CMAKE_SOURCE_DIR}/part.cu)
      add_library(k k.cu)
      target_link_libraries(k parts)
      target_compile_options(k PRIVATE -lineinfo)
  sources: ["k.cu", "part.cu"]
  status: 0
  compiles: 2

- name: "link_libraries passes options to later targets"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(lines INTERFACE)
      target_compile_options(lines INTERFACE -lineinfo)
      link_libraries(lines)
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 0

- name: "without the language, a listed source is not compiled"
  files:
    CMakeLists.txt: |
      project(p CXX)
      find_package(CUDA)
      set(CUDA_NVCC_FLAGS -lineinfo)
      cuda_compile(objects k.cu)
      add_library(k ${objects} k.cu)
  sources: ["k.cu"]
  status: 0
  compiles: 1

- name: "the language does not read the flags of FindCUDA"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      list(APPEND CUDA_NVCC_FLAGS -lineinfo)
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 1
  says: ["only FindCUDA reads `CUDA_NVCC_FLAGS`"]

- name: "PyTorch passes them on"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      list(APPEND CUDA_NVCC_FLAGS -lineinfo)
      find_package(Torch)
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 0

- name: "a misspelled variable is named"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      set(CMAKE_CUDA_FLAG -lineinfo)
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 1
  says: ["nothing reads `CMAKE_CUDA_FLAG`"]

- name: "a flag in a folder without CUDA hides no error"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      add_subdirectory(host)
    host/CMakeLists.txt: |
      set(CMAKE_CUDA_FLAGS -lineinfo)
      add_executable(host main.cpp)
  sources: ["k.cu"]
  status: 1

- name: "clang has other flags"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      target_compile_options(k PRIVATE -lineinfo)
  sources: ["k.cu"]
  status: 2
  arguments: ["--cmake-arg=-DCMAKE_CUDA_COMPILER=/usr/bin/clang++-19"]
  says: ["clang"]

- name: "a preset expands its macros"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      target_compile_options(k PRIVATE $<$<CONFIG:Profile>:-lineinfo>)
    CMakePresets.json: |
      {"version": 3, "configurePresets": [{"name": "Profile", "environment": {"KIND": "${presetName}"}, "cacheVariables": {"CMAKE_BUILD_TYPE": "$env{KIND}"}}]}
  sources: ["k.cu"]
  status: 0
  arguments: ["--preset=Profile"]

- name: "an unknown condition is named"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER 12)
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 2
  says: ["depends on", "CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER 12"]

- name: "an internal variable is no switch"
  files:
    CMakeLists.txt: |
      project(p CXX)
      set(GPU OFF CACHE STRING "")
      if(GPU STREQUAL "CUDA")
        enable_language(CUDA)
        set(HAS_CUDA ON)
      endif()
      if(HAS_CUDA)
        add_library(k k.cu)
      endif()
  sources: ["k.cu"]
  status: 1
  says: ["-DGPU=CUDA"]
  omits: ["-DHAS_CUDA"]

- name: "a switch that stops the configure is not advised"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(k k.cu)
      option(LINES "" OFF)
      if(LINES)
        target_compile_options(k PRIVATE -lineinfo)
        if(NOT TOOLS)
          message(FATAL_ERROR "LINES needs TOOLS")
        endif()
      endif()
  sources: ["k.cu"]
  status: 1
  omits: ["-DLINES"]

- name: "a project that needs an argument says which"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      if(NOT DEFINED MODEL)
        message(FATAL_ERROR "MODEL is not set")
      endif()
      include(${MODEL}.cmake)
    gpu.cmake: |
      add_library(k k.cu)
  sources: ["k.cu"]
  status: 2
  says: ["CMake would stop here: MODEL is not set", "--cmake-arg"]
  omits: ["--configure", "lineinfo-lint run"]

- name: "the default generator has one configuration"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      get_property(several GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
      if(NOT several AND NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
      endif()
      add_library(k k.cu)
      target_compile_options(k PRIVATE $<$<CONFIG:Release>:-lineinfo>)
  sources: ["k.cu"]
  status: 0
  arguments: ["--cmake-arg=-GNinja"]

- name: "an override for wheels wins"
  files:
    CMakeLists.txt: |
      cmake_minimum_required(VERSION 3.20)
      project(p CXX CUDA)
      add_library(${SKBUILD_PROJECT_NAME} k.cu)
      if(LINES)
        target_compile_options(ops PRIVATE -lineinfo)
      endif()
    pyproject.toml: |
      [build-system]
      build-backend = "scikit_build_core.build"
      [project]
      name = "ops"
      [tool.scikit-build]
      cmake.define.LINES = true
      [[tool.scikit-build.overrides]]
      if.state = "wheel"
      cmake.define.LINES = false
  sources: ["k.cu"]
  status: 1

- name: "a match with nothing on its left is false"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      add_library(k k.cu)
      if(${CMAKE_BUILD_TYPE} MATCHES "Debug")
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 1

- name: "the command for a fetched project has the switch for CUDA"
  files:
    CMakeLists.txt: |
      project(p CXX)
      option(USE_CUDA "" OFF)
      FetchContent_Declare(kernels GIT_REPOSITORY kernels.git)
      FetchContent_MakeAvailable(kernels)
      if(USE_CUDA)
        enable_language(CUDA)
        add_library(k k.cu)
        target_compile_options(k PRIVATE -lineinfo)
      endif()
  sources: ["k.cu"]
  status: 0
  says: ["check --configure --cmake-arg=-DUSE_CUDA=ON CMakeLists.txt"]

- name: "a global property collects sources"
  files:
    CMakeLists.txt: |
      project(p CUDA)
      set_property(GLOBAL PROPERTY ALL_SOURCES)
      add_subdirectory(part)
      get_property(sources GLOBAL PROPERTY ALL_SOURCES)
      add_library(k k.cu ${sources})
    part/CMakeLists.txt: |
      set_property(GLOBAL APPEND PROPERTY ALL_SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/a.cu)
      set_property(GLOBAL APPEND PROPERTY ALL_SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/b.cu)
  sources: ["k.cu", "part/a.cu", "part/b.cu"]
  status: 1
  compiles: 3
