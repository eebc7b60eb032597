# libweir.so, which the program and its plugins share. Linking `weir::weir` gives the public headers only.

add_library(weir SHARED)
add_library(weir::weir ALIAS weir)
get_property(connector_targets GLOBAL PROPERTY WEIR_CONNECTOR_TARGETS)
target_link_libraries(weir PRIVATE weir_runtime weir_operators ${connector_targets} weir_host)
target_compile_features(weir PUBLIC cxx_std_20)
foreach(folder IN ITEMS runtime operators host)
  target_include_directories(weir PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
set_target_properties(weir PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# What the program, the tests and the benchmarks see besides.
add_library(weir_internal INTERFACE)
target_link_libraries(weir_internal INTERFACE weir fmt::fmt Threads::Threads)
target_include_directories(weir_internal INTERFACE ${PROJECT_SOURCE_DIR}/runtime/internal
                                                   ${PROJECT_SOURCE_DIR}/connectors/internal
                                                   ${PROJECT_SOURCE_DIR}/host/internal)
