weir_add_test(kafka_test LIBRARIES PkgConfig::rdkafka LABELS servers)
target_include_directories(kafka_test PRIVATE ${PROJECT_SOURCE_DIR}/connectors/src)
# tests/broker runs the rest.
set_tests_properties(kafka_test PROPERTIES ENVIRONMENT GTEST_FILTER=-Broker*)
