weir_add_test(commits_test LABELS threads)
