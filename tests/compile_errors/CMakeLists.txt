# Nothing is run, so a sanitizer's build would only repeat it.
if(NOT WEIR_SANITIZE)
  add_test(NAME compile_errors_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${CMAKE_CXX_COMPILER})
  set_tests_properties(compile_errors_test PROPERTIES LABELS package TIMEOUT 900)
endif()
