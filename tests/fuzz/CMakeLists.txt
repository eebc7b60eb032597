# libFuzzer programs, one for each *_fuzzer.cpp. `scripts/fuzz` builds and runs them.

option(WEIR_FUZZ "Build the fuzzers, which need Clang" OFF)
if(NOT WEIR_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "WEIR_FUZZ needs Clang: configure with -DCMAKE_CXX_COMPILER=clang++-19")
endif()

# Only the parsers, so that the rest of weir need not be built with coverage.
set(root ${PROJECT_SOURCE_DIR})
weir_sources(sources ${root}/runtime/src/values ${root}/runtime/src/storage ${root}/connectors/src/formats
             ${root}/connectors/src/files/input)
add_library(weir_fuzzed STATIC ${sources} ${root}/connectors/src/common/port_options.cpp)
foreach(folder IN ITEMS runtime operators connectors)
  target_include_directories(weir_fuzzed PUBLIC ${root}/${folder}/include ${root}/${folder}/internal ${root}/${folder}/src)
endforeach()
target_include_directories(weir_fuzzed PUBLIC ${root}/tests)
target_link_libraries(weir_fuzzed PUBLIC fmt::fmt Threads::Threads TBB::tbb Boost::headers simdjson::simdjson
                                         FastFloat::fast_float absl::time PkgConfig::re2 ZLIB::ZLIB PkgConfig::zstd PkgConfig::xxhash
                                         absl::strings PkgConfig::snappy PkgConfig::protobuf nlohmann_json::nlohmann_json)
target_compile_options(weir_fuzzed PUBLIC -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
# Tracing comparisons takes a quarter of the time, and the dictionary has the words that it would find.
target_compile_options(weir_fuzzed PUBLIC -fno-sanitize-coverage=trace-cmp)
target_link_options(weir_fuzzed INTERFACE -fsanitize=fuzzer,address,undefined)

add_custom_target(fuzzers)
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source IN LISTS fuzzer_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weir_fuzzed)
  add_dependencies(fuzzers ${name})
endforeach()
