weir_add_job(orders_job SOURCES orders_job.cpp)
weir_compile_as(orders_job unoptimised)
set_target_properties(orders_job PROPERTIES EXCLUDE_FROM_ALL ON)

# It installs Java and fetches Kafka, so ctest runs it only when given `-C broker`.
add_test(NAME broker_test CONFIGURATIONS broker COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run)
set_tests_properties(broker_test PROPERTIES LABELS broker TIMEOUT 1200 ENVIRONMENT WEIR=$<TARGET_FILE:weir_cli>)
