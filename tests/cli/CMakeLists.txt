weir_add_test(cli_test LIBRARIES util LABELS threads)
add_dependencies(cli_test weir_cli)

# One plugin for each way in which loading can fail, and one that loads.
foreach(fault IN ITEMS none no_entry other_abi old_strings debug_containers unresolved throwing_build
                       throwing_initialiser crashing_initialiser)
  string(TOUPPER ${fault} macro)
  weir_add_job(plugin_${fault} SOURCES fixtures/faulty_plugin.cpp)
  target_compile_definitions(plugin_${fault} PRIVATE FAULT_${macro})
  target_compile_options(plugin_${fault} PRIVATE -O0)
  set_target_properties(plugin_${fault} PROPERTIES UNITY_BUILD OFF)
  add_dependencies(cli_test plugin_${fault})
endforeach()
target_compile_definitions(plugin_old_strings PRIVATE _GLIBCXX_USE_CXX11_ABI=0)
target_compile_definitions(plugin_debug_containers PRIVATE _GLIBCXX_DEBUG)

foreach(name IN ITEMS endless slow_start troubled)
  weir_add_job(plugin_${name} SOURCES fixtures/${name}_plugin.cpp)
  weir_compile_as(plugin_${name} unoptimised)
  add_dependencies(cli_test plugin_${name})
endforeach()
