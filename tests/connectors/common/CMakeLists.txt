weir_add_test(retry_test)
target_include_directories(retry_test PRIVATE ${PROJECT_SOURCE_DIR}/connectors/src)
