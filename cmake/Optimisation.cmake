# Compiling is most of the time that a fresh clone takes, so each target says how much optimising it is worth.

# weir_compile_as(TARGET KIND), where KIND is one of:
#   per_record    as the type of build says
#   setup         lightly optimised: the examples, and code that runs at most once for each batch, commit or request
#   unoptimised   jobs that are built only to be tested
#   test          the same, and it uses GoogleTest
function(weir_compile_as target kind)
  weir_set_optimisation(${target} ${kind})
  if(NOT WEIR_PRECOMPILE_HEADERS)
    return()
  endif()

  # A precompiled header serves only what is compiled with the same flags, so each kind has its own.
  set(owner weir_headers_${kind})
  if(NOT TARGET ${owner})
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${owner}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "")
    add_library(${owner} OBJECT EXCLUDE_FROM_ALL ${source})
    weir_set_optimisation(${owner} ${kind})
    target_compile_options(${owner} PRIVATE -fPIC -pthread)
    target_precompile_headers(${owner} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/standard_headers.hpp)
    if(kind STREQUAL "test")
      target_precompile_headers(${owner} PRIVATE <gmock/gmock.h>)
      target_link_libraries(${owner} PRIVATE GTest::gmock)
    endif()
  endif()
  # Programs would otherwise have -fPIE, and a library's package may bring -pthread.
  target_compile_options(${target} PRIVATE -fPIC -pthread)
  target_precompile_headers(${target} REUSE_FROM ${owner})
endfunction()

function(weir_set_optimisation target kind)
  if(kind MATCHES "^(unoptimised|test)$" OR (kind STREQUAL "setup" AND WEIR_SANITIZE))
    target_compile_options(${target} PRIVATE -O0)
  elseif(kind STREQUAL "setup")
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
  elseif(NOT kind STREQUAL "per_record")
    message(FATAL_ERROR "weir_compile_as: there is no kind '${kind}'")
  endif()
endfunction()
