# The target `paho`: Paho C++ over a copy of the static Paho C in which the calls listed here go to
# daemon/runtime/mqtt/paho.cpp instead. That file gives the reasons. Backpressure depends on one of
# them, so there is no build against the shared libraries.
set(redirected_calls poll usleep getenv socket connect getsockopt recv writev shutdown
                     pthread_cond_signal pthread_cond_timedwait
                     SSL_connect SSL_read SSL_write X509_check_ip_asc
                     StackTrace_entry StackTrace_exit
                     Heap_initialize Heap_terminate mymalloc myrealloc myfree)

find_library(WEIR_PAHO_C libpaho-mqtt3as.a REQUIRED)
find_path(WEIR_PAHO_C_HEADERS MQTTAsync.h REQUIRED)

# Debian 13 and a sysroot have a static Paho C++. On Debian 12 it is built once for each compiler.
find_library(paho_cpp libpaho-mqttpp3.a NO_CACHE)
if(NOT paho_cpp)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/build-paho ${CMAKE_CXX_COMPILER}
                  OUTPUT_VARIABLE paho_prefix OUTPUT_STRIP_TRAILING_WHITESPACE
                  RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "Paho C++ could not be built from Debian's source. On Debian, run\n"
                        "  apt-get update && apt-get install debian-archive-keyring dpkg-dev "
                        "libpaho-mqttpp-dev ninja-build\n"
                        "Elsewhere, install Paho C and Paho C++ from their sources, each with\n"
                        "  -DPAHO_BUILD_STATIC=ON -DPAHO_WITH_SSL=ON")
  endif()
  find_library(paho_cpp libpaho-mqttpp3.a HINTS ${paho_prefix}/lib NO_CACHE REQUIRED)
endif()
find_path(paho_headers mqtt/async_client.h HINTS ${paho_prefix}/include NO_CACHE REQUIRED)

execute_process(COMMAND ${CMAKE_NM} --undefined-only ${WEIR_PAHO_C} OUTPUT_VARIABLE paho_calls
                ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
set(renames "")
foreach(call IN LISTS redirected_calls)
  # With a 64-bit time_t on a 32-bit machine, the C library has names such as __getsockopt64.
  if(paho_calls MATCHES " U __${call}_chk\n" OR NOT paho_calls MATCHES " U (${call}|__${call}64)\n")
    message(FATAL_ERROR "${WEIR_PAHO_C} does not call `${call}` as daemon/runtime/mqtt/paho.cpp expects.")
  endif()
  string(TOLOWER weir_paho_${call} replacement)
  list(APPEND renames --redefine-sym ${CMAKE_MATCH_1}=${replacement})
endforeach()

# The variables of WebSocket.c, for mqtt/paho_frames.cpp. Linking fails if one of them is gone.
# They are exposed in a second pass, as GNU's and LLVM's objcopy differ in the order of the two.
set(exposures "")
foreach(variable in_frames last_frame frame_buffer frame_buffer_len frame_buffer_index
                 frame_buffer_data_len)
  list(APPEND renames --redefine-sym ${variable}=weir_paho_${variable})
  list(APPEND exposures --globalize-symbol weir_paho_${variable})
endforeach()

# StackTrace.c and Heap.c define the last seven calls. mqtt/paho_heap.cpp stands in for Heap.c.
set(paho_c ${PROJECT_BINARY_DIR}/libpaho-redirected.a)
add_custom_command(OUTPUT ${paho_c} DEPENDS ${WEIR_PAHO_C} ${CMAKE_CURRENT_LIST_FILE} VERBATIM
                   COMMAND ${CMAKE_OBJCOPY} ${renames} ${WEIR_PAHO_C} ${paho_c}
                   COMMAND ${CMAKE_OBJCOPY} ${exposures} ${paho_c}
                   COMMAND ${CMAKE_AR} ds ${paho_c} StackTrace.c.o Heap.c.o)
add_custom_target(paho_redirected DEPENDS ${paho_c})

add_library(paho INTERFACE)
add_dependencies(paho paho_redirected)
target_include_directories(paho SYSTEM INTERFACE ${paho_headers} ${WEIR_PAHO_C_HEADERS})
target_link_options(paho INTERFACE LINKER:--wrap=MQTTPacket_Factory,--wrap=WebSocket_upgrade)
target_link_libraries(paho INTERFACE ${paho_cpp} ${paho_c} OpenSSL::SSL Threads::Threads)
