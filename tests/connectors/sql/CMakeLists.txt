weir_add_test(tables_test LIBRARIES SQLite::SQLite3 PkgConfig::pq LABELS servers)
