weir_add_test(simulation_test OPTIMISED)
target_include_directories(simulation_test PRIVATE ${PROJECT_SOURCE_DIR}/host/src ${PROJECT_SOURCE_DIR}/runtime/src)
