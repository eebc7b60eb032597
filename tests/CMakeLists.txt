find_package(GTest REQUIRED)
# Debian's own Python comes first, since python3-selenium is installed for it alone.
find_program(WEIR_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

# One GoogleTest program, and one ctest test, from every source file in the calling folder.
# LABELS: `servers` if it starts PostgreSQL, Kafka, Prometheus or a browser; `threads` if ThreadSanitizer should run it.
# AS_USER: it sees only the installed headers, and links the library that users get.
# OPTIMISED: unlike most tests, it takes longer to run than to optimise.
function(weir_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "AS_USER;OPTIMISED" "" "LIBRARIES;LABELS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name} ${sources})
  if(test_AS_USER)
    target_link_libraries(${name} PRIVATE ${test_LIBRARIES} weir::weir)
  else()
    target_link_libraries(${name} PRIVATE ${test_LIBRARIES} weir_internal weir_connector_testing)
  endif()
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE WEIR_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             WEIR_BINARY_DIR="${PROJECT_BINARY_DIR}")
  if(WEIR_SANITIZE)
    target_compile_definitions(${name} PRIVATE WEIR_SANITIZED)
  endif()
  if(test_OPTIMISED)
    target_compile_options(${name} PRIVATE -O1)
  else()
    weir_compile_as(${name} test)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}" TIMEOUT 900)
  if(servers IN_LIST test_LABELS)
    # These take longest, so ctest starts them first.
    set_tests_properties(${name} PROPERTIES COST 60)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
list(FILTER folders EXCLUDE REGEX "/fixtures/")
foreach(folder IN LISTS folders)
  get_filename_component(folder ${folder} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
