# include() this file in the top-level CMakeLists.txt, build, then run `ctest -R lineinfo --output-on-failure`.
# In a tree with several configurations, add `-C CONFIG`.
# The tree is held to the goal of the build in .lineinfo-lint.yaml that made it.
find_program(LINEINFO_LINT lineinfo-lint REQUIRED)
enable_testing()
add_test(NAME lineinfo
  COMMAND "${LINEINFO_LINT}" check "$<$<BOOL:$<CONFIG>>:--build-type=$<CONFIG>>" "${CMAKE_BINARY_DIR}"
  WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}"
  COMMAND_EXPAND_LISTS)
