# Each case is one situation, written for each build system that can express it. `tests/cli/scenarios.rs` has the text
# around it. `status` and `rule` are the verdict for all of them, and `--fix` must mend each error.
# `build_type` is given as `--build-type`.

- name: no flag
  status: 1
  rule: missing-lineinfo
  make: F = -O3
  shell: F=-O3
  cmake: target_compile_options(k PRIVATE -O3)
  python: flags += ['-O3']
  msbuild: <FastMath>true</FastMath>

- name: the flag
  status: 0
  make: F = -lineinfo
  shell: F=-lineinfo
  cmake: target_compile_options(k PRIVATE -lineinfo)
  python: flags += ['-lineinfo']
  msbuild: <GenerateLineInfo>true</GenerateLineInfo>

- name: the long form of the flag
  status: 0
  make: F = --generate-line-info
  shell: F=--generate-line-info
  cmake: string(APPEND CMAKE_CUDA_FLAGS " --generate-line-info")
  python: flags.append('--generate-line-info')
  msbuild: <AdditionalOptions>--generate-line-info</AdditionalOptions>

- name: a debug build
  status: 0
  rule: unoptimized-device-code
  make: F = -G
  shell: F=-G
  cmake: target_compile_options(k PRIVATE -G)
  python: flags += ['-G']
  msbuild: <GPUDebugInfo>true</GPUDebugInfo>

- name: a misspelled flag
  status: 1
  make: F = -O3 -linfo
  shell: F='-O3 -linfo'
  cmake: target_compile_options(k PRIVATE -O3 -linfo)
  python: flags += ['-O3', '-linfo']
  msbuild: <AdditionalOptions>-linfo</AdditionalOptions>

- name: the flag is in a comment
  status: 1
  rule: missing-lineinfo
  make: "F = -O3 # -lineinfo"
  shell: "F=-O3 # -lineinfo"
  cmake: "# target_compile_options(k PRIVATE -lineinfo)"
  python: "# flags += ['-lineinfo']"
  msbuild: <!-- <GenerateLineInfo>true</GenerateLineInfo> -->

- name: the flag is behind a switch that does more
  status: 1
  rule: missing-lineinfo
  make: "F = -O3\nifdef PROFILE\nF += -lineinfo -DTIMERS\nendif"
  shell: 'if [ -n "$PROFILE" ]; then F="-lineinfo -DTIMERS"; fi'
  cmake: "option(PROFILE \"\" OFF)\nif(PROFILE)\ntarget_compile_options(k PRIVATE -lineinfo -DTIMERS)\nendif()"
  python: "if os.getenv('PROFILE'):\n    flags += ['-lineinfo', '-DTIMERS']"

- name: the flag alone is behind a switch that is off
  status: 1
  rule: missing-lineinfo
  is_unsafe: true
  make: "F = -O3\nifdef PROFILE\nF += -lineinfo\nendif"
  cmake: "option(PROFILE \"\" OFF)\nif(PROFILE)\ntarget_compile_options(k PRIVATE -lineinfo)\nendif()"
  python: "if os.getenv('PROFILE'):\n    flags += ['-lineinfo']"

- name: only the debug build has -G
  status: 1
  rule: missing-lineinfo
  make: "F = -O3\nifdef DEBUG\nF += -G\nendif"
  cmake: target_compile_options(k PRIVATE $<$<CONFIG:Debug>:-G>)
  python: "if os.getenv('DEBUG'):\n    flags += ['-G']"
  msbuild: <GPUDebugInfo Condition="'$(Configuration)'=='Debug'">true</GPUDebugInfo>

- name: the flag depends on a program's answer
  status: 2
  make: "ifeq ($(shell ./probe),yes)\nF = -lineinfo\nendif"
  shell: 'if [ "$(/opt/probe)" = yes ]; then F=-lineinfo; fi'
  cmake: "execute_process(COMMAND ./probe OUTPUT_VARIABLE answer)\nif(answer)\ntarget_compile_options(k PRIVATE -lineinfo)\nendif()"
  python: "if subprocess.getoutput('./probe') == 'yes':\n    flags += ['-lineinfo']"
  msbuild: <GenerateLineInfo Condition="$([Probe]::Answer())">true</GenerateLineInfo>

- name: both answers of a program give the flag
  status: 0
  make: "ifeq ($(shell ./probe),yes)\nF = -lineinfo -O3\nelse\nF = -lineinfo\nendif"
  cmake: "execute_process(COMMAND ./probe OUTPUT_VARIABLE answer)\nif(answer)\nset(F -lineinfo -O3)\nelse()\nset(F -lineinfo)\nendif()\ntarget_compile_options(k PRIVATE ${F})"
  python: "flags = ['-lineinfo', '-O3'] if subprocess.getoutput('./probe') else ['-lineinfo']"
