find_package(GTest REQUIRED)

# One GoogleTest program, and one ctest test, from every source file in the calling folder.
# LABELS: `servers` if it starts PostgreSQL, Kafka, Prometheus or a browser; `threads` if ThreadSanitizer should run it.
function(weir_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LIBRARIES;LABELS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE weir_internal weir_connector_testing GTest::gmock GTest::gtest_main ${test_LIBRARIES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             WEIR_BINARY_DIR="${PROJECT_BINARY_DIR}")
  if(WEIR_SANITIZE)
    target_compile_definitions(${name} PRIVATE WEIR_SANITIZED)
  endif()
  # Tests take far longer to optimise than to run.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 900)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "/fixtures/")
foreach(folder IN LISTS folders)
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
