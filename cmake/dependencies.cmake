if(WEIR_PORTABLE)
  include(${CMAKE_CURRENT_LIST_DIR}/portable.cmake)
endif()

find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/paho.cmake)

find_path(PROTOZERO_HEADERS protozero/pbf_reader.hpp REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

if(WEIR_PORTABLE)
  weir_use_static_libraries()
endif()
