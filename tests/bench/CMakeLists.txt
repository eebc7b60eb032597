# Every benchmark at a tiny size, for its results. Nothing is timed.
if(TARGET weir-bench)
  add_test(NAME bench_smoke COMMAND ${PROJECT_SOURCE_DIR}/scripts/bench --smoke --build-dir ${PROJECT_BINARY_DIR})
  add_test(NAME bench_wrong_result COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wrong-result ${PROJECT_BINARY_DIR})
  set_tests_properties(bench_smoke bench_wrong_result PROPERTIES LABELS "bench;servers" TIMEOUT 900)
endif()
