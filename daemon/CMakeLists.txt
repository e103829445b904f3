# One library for each layer, which may use only those listed above it. Its headers are included
# without the group, as in "plan/plan.h".
function(weir_layer folder)
  cmake_path(GET folder PARENT_PATH group)
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(weir_${name} STATIC ${sources})
  target_include_directories(weir_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/${group})
  target_link_libraries(weir_${name} PUBLIC ${ARGN})
endfunction()

weir_layer(foundation/base absl::flat_hash_map absl::flat_hash_set absl::time fmt::fmt
           PkgConfig::xxhash)
target_link_libraries(weir_base PRIVATE simdjson::simdjson)
weir_layer(foundation/os weir_base)
weir_layer(foundation/learn weir_base)
weir_layer(foundation/window weir_base)

weir_layer(language/expr weir_learn absl::strings PkgConfig::re2)
weir_layer(language/plugin weir_expr weir_os weir_window Weir::plugin ${CMAKE_DL_LIBS})
weir_layer(language/plan weir_expr weir_window)
weir_layer(language/sql weir_plan)
weir_layer(language/config weir_sql weir_plugin yaml-cpp)

weir_layer(engine/codec weir_plan absl::hash absl::strings)
target_include_directories(weir_codec SYSTEM PRIVATE ${PROTOZERO_HEADERS})
weir_layer(engine/steps weir_codec)
weir_layer(engine/integrations weir_steps)
weir_layer(engine/notify weir_plan)
weir_layer(engine/engine weir_integrations weir_notify)

weir_layer(runtime/textfile weir_codec weir_os)
weir_layer(runtime/store weir_os SQLite::SQLite3 absl::node_hash_map)
target_link_libraries(weir_store PRIVATE PkgConfig::zstd)
weir_layer(runtime/table weir_textfile weir_store)
weir_layer(runtime/mqtt weir_os weir_plan paho)
weir_layer(runtime/host weir_plugin weir_mqtt spdlog::spdlog)
weir_layer(runtime/input weir_config weir_engine weir_table weir_host)
weir_layer(runtime/durability weir_input)
weir_layer(runtime/delivery weir_durability)
weir_layer(runtime/ingress weir_delivery)
weir_layer(runtime/retained weir_input)
weir_layer(runtime/failover weir_delivery)
weir_layer(runtime/service weir_failover weir_ingress weir_retained)
weir_layer(runtime/control weir_service)

weir_layer(tools/discover weir_codec)
weir_layer(tools/flink weir_steps weir_textfile)
weir_layer(tools/replay weir_input)
weir_layer(tools/explain weir_control weir_replay)
weir_layer(tools/report weir_explain)
weir_layer(tools/cli weir_discover weir_report weir_flink)

add_executable(weir tools/cli/main.cpp)
add_dependencies(weir shipped_plugins)
target_link_libraries(weir PRIVATE weir_cli CLI11::CLI11)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(WEIR_PORTABLE)
  # These do little for each message but call the system, so they are small rather than fast.
  # -Warray-bounds then misfires after a switch over a whole enum.
  foreach(name plan sql config integrations notify table mqtt host durability delivery ingress
               retained failover service control discover flink explain report cli)
    list(APPEND small weir_${name})
  endforeach()
  foreach(target ${small} weir email_plugin modbus_plugin poll_plugin webhook_plugin)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os> -Wno-array-bounds)
  endforeach()

  # The linker keeps the first copy of an inline function. With the layers that every daemon runs
  # first, that copy is a fast one, and the code of the other layers stays out of memory.
  foreach(name base window expr codec steps engine store input plugin os plan config mqtt host
               durability delivery ingress retained service control)
    target_sources(weir PRIVATE $<TARGET_OBJECTS:weir_${name}>)
  endforeach()
endif()

if(WEIR_CONSOLE)
  weir_layer(tools/console weir_discover weir_report PkgConfig::httplib OpenSSL::Crypto)
  include(${PROJECT_SOURCE_DIR}/cmake/console.cmake)
endif()
