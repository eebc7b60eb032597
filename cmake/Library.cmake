# libweir.so, which the program and its plugins share. Linking `weir::weir` gives the public headers only.

# Where several objects hold the same inline function the linker keeps the first, so the most optimised come first.
get_property(per_record_connectors GLOBAL PROPERTY WEIR_CONNECTORS_per_record)
get_property(setup_connectors GLOBAL PROPERTY WEIR_CONNECTORS_setup)
set(library_objects weir_runtime weir_operators ${per_record_connectors} ${setup_connectors} weir_host)

function(weir_add_library name)
  add_library(${name} SHARED)
  target_link_libraries(${name} PRIVATE ${library_objects})
  target_compile_features(${name} PUBLIC cxx_std_20)
  foreach(folder IN ITEMS runtime operators host)
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
  endforeach()
  set_target_properties(${name} PROPERTIES OUTPUT_NAME weir VERSION ${PROJECT_VERSION}
                                           SOVERSION ${PROJECT_VERSION_MAJOR})
endfunction()

weir_add_library(weir)
add_library(weir::weir ALIAS weir)
include(cmake/Exports.cmake)
weir_export_only(weir ${PROJECT_SOURCE_DIR}/cmake/exports.txt)

# The headers that weir's own folders share, with no library.
add_library(weir_internal_headers INTERFACE)
target_link_libraries(weir_internal_headers INTERFACE fmt::fmt Threads::Threads)
target_include_directories(weir_internal_headers INTERFACE $<TARGET_PROPERTY:weir,INTERFACE_INCLUDE_DIRECTORIES>)
foreach(folder IN ITEMS runtime connectors host)
  target_include_directories(weir_internal_headers INTERFACE ${PROJECT_SOURCE_DIR}/${folder}/internal)
endforeach()

# The same objects with nothing hidden, for the tests and the benchmarks. It has the library's name, in another folder,
# so that a plugin which they load binds to it too and the process holds one engine.
weir_add_library(weir_unhidden)
set_target_properties(weir_unhidden PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unhidden
                                               EXCLUDE_FROM_ALL ON)
# Its functions then call each other directly, as the hidden ones do.
target_link_options(weir_unhidden PRIVATE LINKER:-Bsymbolic-functions)

add_library(weir_internal INTERFACE)
target_link_libraries(weir_internal INTERFACE weir_unhidden weir_internal_headers)
