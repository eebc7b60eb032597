weir_add_test(state_test)
