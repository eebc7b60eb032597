# It links no libweir itself, so that a test can load plugins with the unhidden one.
weir_sources(loader_sources src/loader)
add_library(weir_loader STATIC ${loader_sources})
target_include_directories(weir_loader PUBLIC src)
target_link_libraries(weir_loader PUBLIC weir_internal_headers PRIVATE ${CMAKE_DL_LIBS})
weir_compile_as(weir_loader setup)

# The files that `weir new` writes are built into the program.
file(GLOB templates CONFIGURE_DEPENDS templates/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(template_entries "")
foreach(template IN LISTS templates)
  get_filename_component(name ${template} NAME)
  file(READ ${template} text)
  string(APPEND template_entries "    ProjectFile{\"${name}\", R\"template(${text})template\"},\n")
endforeach()
configure_file(src/project_templates.hpp.in generated/project_templates.hpp @ONLY)

file(GLOB shared_sources CONFIGURE_DEPENDS src/*.cpp)
weir_sources(sources src/commands src/demo src/explore src/program)
add_executable(weir_cli ${shared_sources} ${sources})
weir_embed_pages(weir_cli explore/explore.hpp weir::cli::explorer_assets src/explore/pages)
weir_embed_pages(weir_cli demo/demo.hpp weir::cli::operations_screen_assets src/demo/pages)
add_executable(weir::program ALIAS weir_cli)
add_dependencies(weir_cli weir_jobs)
target_include_directories(weir_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(weir_cli PRIVATE weir_loader weir CLI11::CLI11)
weir_compile_as(weir_cli setup)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(weir_cli PRIVATE WEIR_VERSION="${PROJECT_VERSION}"
                                            WEIR_BIN_TO_PACKAGE="${bin_to_lib}/cmake/weir")
set_target_properties(weir_cli PROPERTIES OUTPUT_NAME weir EXPORT_NAME program INSTALL_RPATH $ORIGIN/${bin_to_lib})
