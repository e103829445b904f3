include(CMakePackageConfigHelpers)
include(cmake/WeirAddPlugin.cmake)

add_library(weir_plugin_headers INTERFACE)
add_library(Weir::plugin ALIAS weir_plugin_headers)
target_include_directories(weir_plugin_headers INTERFACE include)

# Each source here is one plugin, and so is each folder with a plugin.cpp. The program finds them
# relative to itself, so the folders that they go to are fixed.
add_custom_target(shipped_plugins)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp */plugin.cpp)
foreach(entry IN LISTS entries)
  string(REGEX MATCH "^[^./]+" name ${entry})
  file(GLOB sources CONFIGURE_DEPENDS ${name}.cpp ${name}/*.cpp)
  weir_add_plugin(${name}_plugin ${sources})
  target_include_directories(${name}_plugin PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(${name}_plugin PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(${name}_plugin PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
  add_dependencies(shipped_plugins ${name}_plugin)
  install(TARGETS ${name}_plugin DESTINATION lib/weir/plugins)
endforeach()

# These load their library when they run, and need only its headers. Those are the same for
# every architecture, so a cross build borrows the host's.
function(weir_borrow_headers plugin header)
  string(REGEX MATCH "^[^/]+" entry ${header})  # Its folder, or the header itself if it has none.
  file(GLOB multiarch /usr/include/*-linux-gnu*)
  find_path(${entry}_INCLUDE_DIR ${header} PATHS /usr/include ${multiarch}
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  set(borrowed ${CMAKE_CURRENT_BINARY_DIR}/borrowed)
  file(MAKE_DIRECTORY ${borrowed})
  file(CREATE_LINK ${${entry}_INCLUDE_DIR}/${entry} ${borrowed}/${entry} SYMBOLIC)
  target_include_directories(${plugin}_plugin SYSTEM PRIVATE ${borrowed})
  target_link_libraries(${plugin}_plugin PRIVATE ${CMAKE_DL_LIBS})
endfunction()

weir_borrow_headers(webhook curl/curl.h)
weir_borrow_headers(email curl/curl.h)
weir_borrow_headers(poll curl/curl.h)
weir_borrow_headers(http microhttpd.h)
weir_borrow_headers(kafka librdkafka/rdkafka.h)
weir_borrow_headers(modbus modbus/modbus.h)

foreach(name http webhook email modbus)
  target_link_libraries(${name}_plugin PRIVATE simdjson::simdjson)
endforeach()

write_basic_package_version_file(WeirConfigVersion.cmake COMPATIBILITY AnyNewerVersion
                                 ARCH_INDEPENDENT)
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY cmake/ DESTINATION lib/cmake/Weir)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/WeirConfigVersion.cmake DESTINATION lib/cmake/Weir)
