weir_add_test(formats_test)
target_include_directories(formats_test PRIVATE ${PROJECT_SOURCE_DIR}/connectors/src)
