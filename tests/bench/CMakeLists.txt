# An object library, because its `operator new` must replace the standard one in every benchmark.
add_library(weir_bench_report OBJECT report.cpp)
target_include_directories(weir_bench_report PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(weir_bench_report PUBLIC fmt::fmt)

add_custom_target(benches)
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  weir_included_layers(layers ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE weir_bench_report ${layers})
  add_dependencies(benches ${name})
endforeach()

target_link_libraries(learn_bench PRIVATE simdjson::simdjson)

# The rest run the program beside Debian's shared Paho, unchanged, which a sysroot does not hold.
if(WEIR_PORTABLE)
  return()
endif()
find_package(PahoMqttCpp REQUIRED)
foreach(name IN ITEMS live_cost_bench live_http_bench live_keys_bench live_latency_bench)
  target_compile_definitions(${name} PRIVATE WEIR_PROGRAM="$<TARGET_FILE:weir>")
  target_link_libraries(${name} PRIVATE PahoMqttCpp::paho-mqttpp3)
  add_dependencies(${name} weir)
endforeach()

add_executable(floor peers/floor.cpp)
add_executable(peers peers/main.cpp)
add_dependencies(peers floor)
target_compile_definitions(peers PRIVATE WEIR_JOB_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/peers"
                           WEIR_FLOOR="$<TARGET_FILE:floor>")
target_link_libraries(peers PRIVATE weir_bench_report PahoMqttCpp::paho-mqttpp3)
