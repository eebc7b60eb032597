# Every plugin that jobs/ defines ships with the program, which finds it by name. `weir_jobs` builds them all.

add_custom_target(weir_jobs)

function(weir_bundle_jobs folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "MODULE_LIBRARY")
      set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WEIR_JOBS_DIR}
                                                 INSTALL_RPATH $ORIGIN/../..)
      # Optimising their instrumented templates would take most of a sanitizer build.
      if(WEIR_SANITIZE)
        weir_compile_as(${target} unoptimised)
      else()
        weir_compile_as(${target} per_record)
      endif()
      add_dependencies(weir_jobs ${target})
      set_property(GLOBAL APPEND PROPERTY WEIR_BUNDLED_JOBS ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    weir_bundle_jobs(${child})
  endforeach()
endfunction()

if(EXISTS ${PROJECT_SOURCE_DIR}/jobs/CMakeLists.txt)
  add_subdirectory(jobs)
  weir_bundle_jobs(${PROJECT_SOURCE_DIR}/jobs)
endif()
