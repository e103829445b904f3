find_package(doctest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(weir_test_support STATIC ${support_sources})
target_include_directories(weir_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weir_test_support PUBLIC doctest::doctest weir_base)
target_compile_definitions(weir_test_support PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Simulated surroundings, which tests, benchmarks and fuzz targets share.
function(weir_test_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(weir_test_${folder} STATIC ${sources})
  target_include_directories(weir_test_${folder} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(weir_test_${folder} PUBLIC ${ARGN})
endfunction()

weir_test_library(disk weir_store)
weir_test_library(world weir_test_disk weir_service)

# The parts of the plugin `modbus` that touch no line.
set(modbus_parts device.cpp read_register.cpp register.cpp register_sheet.cpp)
list(TRANSFORM modbus_parts PREPEND ${PROJECT_SOURCE_DIR}/plugins/modbus/)
add_library(weir_modbus STATIC ${modbus_parts})
target_include_directories(weir_modbus PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
target_link_libraries(weir_modbus PRIVATE Weir::plugin)

include(${PROJECT_SOURCE_DIR}/cmake/included_layers.cmake)
add_subdirectory(bench)
add_subdirectory(fuzz)

add_executable(anomaly_tuning tuning/anomaly_tuning.cpp)
target_link_libraries(anomaly_tuning PRIVATE weir_learn simdjson::simdjson)

# Optimising the tests themselves would take far longer than running them.
add_compile_options(-O0)
add_custom_target(unit_tests)

# One doctest program a folder, mirroring daemon/.
function(weir_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE weir_test_support ${ARGN})
  add_dependencies(unit_tests ${folder}_test)
  add_test(NAME ${folder} COMMAND ${folder}_test)
endfunction()

weir_test(base weir_base)

weir_test(learn weir_learn)

weir_test(window weir_window)
target_compile_definitions(window_test PRIVATE
                           WEIR_WINDOWS_MANUAL="${PROJECT_SOURCE_DIR}/docs/reference/windows.md")

weir_test(expr weir_expr)
target_compile_definitions(expr_test PRIVATE
                           WEIR_EXPRESSIONS_MANUAL="${PROJECT_SOURCE_DIR}/docs/reference/expressions.md")

weir_test(config weir_config)

weir_add_plugin(probe plugin/probe/probe.cpp)
weir_add_plugin(weights plugin/probe/weights.cpp)
weir_add_plugin(slow plugin/probe/slow.cpp)
weir_add_plugin(frail plugin/probe/frail.cpp)
add_dependencies(unit_tests slow frail)
weir_test(plugin weir_engine weir_config)
add_dependencies(plugin_test probe weights)
target_compile_definitions(plugin_test PRIVATE WEIR_PROBE="$<TARGET_FILE:probe>"
                                               WEIR_WEIGHTS="$<TARGET_FILE:weights>")
foreach(program plugin_test plugin_bench)
  add_dependencies(${program} shipped_plugins)
  target_compile_definitions(${program} PRIVATE WEIR_SHIPPED_PLUGINS="${PROJECT_BINARY_DIR}/plugins")
endforeach()

weir_test(modbus weir_modbus)

weir_test(codec weir_codec)

weir_test(textfile weir_textfile)

weir_test(steps weir_engine weir_config)

weir_test(engine weir_engine weir_config)

weir_test(notify weir_service)

weir_test(sql weir_engine weir_config)

weir_test(flink weir_flink weir_config)

weir_test(store weir_test_disk)

weir_test(table weir_table)

weir_test(mqtt weir_mqtt)

weir_test(replay weir_replay weir_config)

weir_test(input weir_test_world)

weir_test(durability weir_test_world)

weir_test(delivery weir_delivery)

weir_test(retained weir_test_world)

weir_test(failover weir_test_world)

weir_test(service weir_test_world)

weir_add_plugin(simulated simulation/plugin/simulated.cpp)
weir_test(simulation weir_test_world weir_control)
add_dependencies(simulation_test simulated)
target_compile_definitions(simulation_test PRIVATE WEIR_SIMULATED_PLUGIN="$<TARGET_FILE:simulated>")
target_link_options(simulation_test PRIVATE LINKER:--export-dynamic-symbol=weir_simulated_witness
                    LINKER:--export-dynamic-symbol=weir_simulated_send)
# Unlike the other tests, it spends far longer running than compiling.
target_compile_options(simulation_test PRIVATE $<$<CONFIG:Release>:-O1>)

weir_test(control weir_control)

weir_test(report weir_report)

weir_test(compatibility weir_config)
target_compile_definitions(compatibility_test PRIVATE
                           WEIR_SCENARIO="${CMAKE_CURRENT_SOURCE_DIR}/compatibility/scenario/scenario.yaml")
add_subdirectory(compatibility)

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.yaml
     ${PROJECT_SOURCE_DIR}/examples/devices/*.yaml)
foreach(example IN LISTS examples)
  cmake_path(GET example STEM name)
  add_test(NAME example_${name} COMMAND weir test -c ${example})
endforeach()
add_test(NAME example_supermarket
         COMMAND weir test -c ${PROJECT_SOURCE_DIR}/examples/supermarket/weir.yaml)
