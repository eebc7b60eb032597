set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)

# They take far longer to optimise than to run.
get_directory_property(targets DIRECTORY ${PROJECT_SOURCE_DIR}/examples BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets)
  if(target MATCHES "_test$")
    weir_compile_as(${target} test)
  else()
    weir_compile_as(${target} unoptimised)
  endif()
endforeach()
