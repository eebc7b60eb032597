weir_add_test(embedding_test AS_USER LIBRARIES prometheus-cpp::pull LABELS threads)
