weir_add_test(planning_test)
target_include_directories(planning_test PRIVATE ${PROJECT_SOURCE_DIR}/host/src)
