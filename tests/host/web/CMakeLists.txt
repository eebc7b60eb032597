weir_add_test(web_test LIBRARIES prometheus-cpp::core)
target_include_directories(web_test PRIVATE ${PROJECT_SOURCE_DIR}/host/src)

foreach(part IN ITEMS server prometheus pages)
  add_test(NAME web_${part}_test COMMAND ${WEIR_TEST_PYTHON} -B -m unittest test_${part}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(web_${part}_test PROPERTIES LABELS servers TIMEOUT 900
                                                   ENVIRONMENT WEIR=$<TARGET_FILE:weir_cli>)
endforeach()
