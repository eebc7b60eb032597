weir_add_test(harness_test)
