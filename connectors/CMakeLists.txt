# A target for each folder of src/, so that each sees only the libraries that it needs.

add_library(weir_connectors INTERFACE)
target_include_directories(weir_connectors INTERFACE internal)
target_link_libraries(weir_connectors INTERFACE weir_runtime)

function(weir_add_connector name)
  weir_sources(sources src/${name})
  add_library(weir_${name} OBJECT ${sources})
  target_include_directories(weir_${name} PRIVATE src)
  target_link_libraries(weir_${name} PRIVATE weir_connectors ${ARGN})
  set_property(GLOBAL APPEND PROPERTY WEIR_CONNECTOR_TARGETS weir_${name})
endfunction()

weir_add_connector(common)
weir_add_connector(formats simdjson::simdjson FastFloat::fast_float absl::time Boost::headers)
weir_add_connector(files simdjson::simdjson FastFloat::fast_float absl::time ZLIB::ZLIB PkgConfig::zstd
                   PkgConfig::xxhash Boost::headers)
weir_add_connector(kafka PkgConfig::rdkafka PkgConfig::xxhash Boost::headers)
weir_add_connector(sql SQLite::SQLite3 PkgConfig::pq PkgConfig::xxhash Boost::headers)

# Throwaway servers, and drivers that call a connector as the runtime does: for the tests and the benchmarks.
add_library(weir_connector_testing INTERFACE)
target_include_directories(weir_connector_testing INTERFACE testing)
