# The examples, as examples/NAME.so in the build folder, and their tests if weir's own are built.

if(WEIR_BUILD_TESTS)
  find_package(GTest REQUIRED)
endif()
add_subdirectory(examples)

get_directory_property(targets DIRECTORY examples BUILDSYSTEM_TARGETS)
foreach(target IN LISTS targets)
  if(target MATCHES "_test$")
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    weir_compile_as(${target} test)
  elseif(WEIR_SANITIZE)
    weir_compile_as(${target} unoptimised)
  else()
    weir_compile_as(${target} setup)
  endif()
endforeach()
