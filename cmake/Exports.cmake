# Makes the shared library `target` export only the classes, functions and variables that the file `list` names.
# It writes a version script of mangled names, in which a prefix can stand for exactly one name and its members.
function(weir_export_only target list)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list})
  file(STRINGS ${list} names REGEX "^[a-z]")
  # std::atomic's wait and notify meet in this table, so a process must have only one.
  set(patterns "    _Z*St8__detail18__waiter_pool_base6_S_forEPKvE3__w;\n")
  foreach(name IN LISTS names)
    string(REPLACE "::" ";" parts ${name})
    set(mangled "")
    foreach(part IN LISTS parts)
      string(LENGTH ${part} length)
      if(part STREQUAL "operator")
        string(APPEND mangled "[a-z][a-zA-Z]E")
      else()
        string(APPEND mangled ${length}${part})
      endif()
    endforeach()
    # Itself and its members, qualified or not; tables, type information and initialisers; statics and their guards.
    foreach(prefix IN ITEMS N N[KRO] NK[RO] T[VISTH]N ZN ZNK GVN GVZN GVZNK)
      string(APPEND patterns "    _Z${prefix}${mangled}*;\n")
    endforeach()
  endforeach()

  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{\n  global:\n${patterns}  local:\n    *;\n};\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
