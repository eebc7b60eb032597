find_package(benchmark REQUIRED)

# The yardstick is built as its author would build it, whatever the type of build.
add_library(weir_loop OBJECT loop/loop.cpp)
target_link_libraries(weir_loop PRIVATE Boost::headers)
target_compile_options(weir_loop PRIVATE -O3)

add_executable(weir-loop loop/main.cpp)
target_link_libraries(weir-loop PRIVATE weir_loop)

file(GLOB sources CONFIGURE_DEPENDS *.cpp connectors/*.cpp)
add_executable(weir-bench ${sources})
target_include_directories(weir-bench PRIVATE .)
target_link_libraries(weir-bench PRIVATE weir_internal weir_loop weir_connector_testing benchmark::benchmark
                                         Boost::headers PkgConfig::rdkafka PkgConfig::pq SQLite::SQLite3)
weir_compile_as(weir-bench per_record)

add_subdirectory(files)
