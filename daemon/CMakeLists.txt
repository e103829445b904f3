# One library a folder. A folder may use only those listed above it.
function(weir_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    add_library(weir_${name} INTERFACE)
    target_link_libraries(weir_${name} INTERFACE ${ARGN})
    return()
  endif()
  add_library(weir_${name} STATIC ${sources})
  target_include_directories(weir_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(weir_${name} PUBLIC ${ARGN})
endfunction()

weir_layer(base absl::flat_hash_map absl::flat_hash_set absl::time fmt::fmt PkgConfig::xxhash)

weir_layer(os weir_base)

weir_layer(learn weir_base)

weir_layer(window weir_base)

weir_layer(expr weir_learn absl::strings PkgConfig::re2)

weir_layer(plugin weir_expr weir_os weir_window Weir::plugin ${CMAKE_DL_LIBS})

weir_layer(plan weir_expr weir_window)

weir_layer(sql weir_plan)

weir_layer(config weir_sql weir_plugin yaml-cpp)

weir_layer(codec weir_plan simdjson::simdjson absl::hash absl::strings)
target_include_directories(weir_codec SYSTEM PRIVATE ${PROTOZERO_HEADERS})

weir_layer(textfile weir_codec weir_os)

weir_layer(discover weir_codec)

weir_layer(steps weir_codec)

weir_layer(flink weir_steps weir_textfile)

weir_layer(integrations weir_steps)

weir_layer(engine weir_integrations)

weir_layer(store weir_os SQLite::SQLite3 absl::node_hash_map)

weir_layer(table weir_textfile weir_store)

weir_layer(mqtt weir_os weir_plan paho)

weir_layer(replay weir_engine weir_textfile)

weir_layer(host weir_plugin weir_mqtt spdlog::spdlog)

weir_layer(input weir_config weir_engine weir_table weir_host)

weir_layer(durability weir_input)

weir_layer(delivery weir_durability)

weir_layer(retained weir_input)

weir_layer(failover weir_delivery)

weir_layer(service weir_failover weir_retained)

weir_layer(control weir_service)

weir_layer(explain weir_control weir_replay)

weir_layer(cli weir_discover weir_explain weir_flink)

add_executable(weir cli/main.cpp)
add_dependencies(weir shipped_plugins)
target_link_libraries(weir PRIVATE weir_cli CLI11::CLI11)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
set_target_properties(weir PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# No message passes through these, so in a package they are small rather than fast.
# -Warray-bounds then misfires after a switch over a whole enum.
if(WEIR_PORTABLE)
  foreach(target weir_plan weir_sql weir_config weir_discover weir_flink weir_control weir_explain
                 weir_cli weir)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os> -Wno-array-bounds)
  endforeach()
endif()

if(WEIR_CONSOLE)
  weir_layer(console weir_explain PkgConfig::httplib OpenSSL::Crypto)
  include(${PROJECT_SOURCE_DIR}/cmake/console.cmake)
endif()
