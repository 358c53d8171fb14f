# A flag that is set in one file can affect compiles in another, so both hooks check the whole project.
- id: lineinfo-lint
  name: lineinfo-lint
  description: Check that CUDA builds keep line information. pip builds the linter once, which requires a C compiler and Rust.
  language: python
  entry: lineinfo-lint check
  pass_filenames: false
  files: &build-files '(?i)(^|/)([^/]*makefile[^/]*|CMakeLists\.txt|compile_commands\.json|[^/]*presets\.json|build\.rs|pyproject\.toml|meson\.build|configure\.ac|BUILD|[^/]*lineinfo[^/]*)$|\.(cu|mk|mak|make|inc|cmake|ninja|rsp|sh|py|am|bazel|vcxproj|props)$'

- id: lineinfo-lint-system
  name: lineinfo-lint
  description: Check that CUDA builds keep line information, with the lineinfo-lint that is on PATH.
  language: system
  entry: lineinfo-lint check
  pass_filenames: false
  files: *build-files
