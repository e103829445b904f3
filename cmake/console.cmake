# The program weir-console, with its page inside it.
if(WEIR_PORTABLE)
  # Debian has no static form of it, so the sysroot holds the header that is the whole library.
  find_path(WEIR_HTTPLIB httplib.h REQUIRED)
  add_library(PkgConfig::httplib INTERFACE IMPORTED)
  target_include_directories(PkgConfig::httplib INTERFACE ${WEIR_HTTPLIB})
else()
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
endif()

find_file(WEIR_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED
          NO_CMAKE_FIND_ROOT_PATH DOC "The chart library of the console")
find_path(WEIR_CODEMIRROR lib/codemirror.js PATHS /usr/share/javascript/codemirror REQUIRED
          NO_CMAKE_FIND_ROOT_PATH DOC "The code editor of the console")
find_file(WEIR_JSDIFF diff.js PATHS /usr/share/nodejs/diff/dist REQUIRED NO_CMAKE_FIND_ROOT_PATH
          DOC "The library with which the console compares texts")
set(codemirror lib/codemirror.js lib/codemirror.css mode/yaml/yaml.js addon/comment/comment.js
               addon/hint/show-hint.js addon/hint/show-hint.css)
list(TRANSFORM codemirror PREPEND ${WEIR_CODEMIRROR}/)
set(web tools/console/web)
file(GLOB page CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
list(APPEND page ${WEIR_DYGRAPHS} ${WEIR_JSDIFF} ${codemirror})
add_custom_command(
  OUTPUT console_assets.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=console_assets.cpp "-DFILES=${page}" -P
          ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${page} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

add_executable(weir-console tools/console/main.cpp ${CMAKE_CURRENT_BINARY_DIR}/console_assets.cpp)
target_link_libraries(weir-console PRIVATE weir_console)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/console_assets.cpp
                            PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
set_target_properties(weir-console PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              UNITY_BUILD OFF)
