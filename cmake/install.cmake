include(GNUInstallDirs)

install(TARGETS weir)
install(FILES systemd/weir.service DESTINATION lib/systemd/system)
install(FILES systemd/weir.sysusers DESTINATION lib/sysusers.d RENAME weir.conf)
if(WEIR_CONSOLE)
  install(TARGETS weir-console COMPONENT console)
  install(FILES systemd/weir-console.service DESTINATION lib/systemd/system COMPONENT console)
endif()
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs config examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# Installs as `path` what the program prints, given the further arguments.
function(weir_install_printed path)
  if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR
     AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(WARNING "Without CMAKE_CROSSCOMPILING_EMULATOR, ${path} is not installed.")
    return()
  endif()
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "\${CMAKE_INSTALL_PREFIX}")
  install(CODE "
    set(command \"${CMAKE_CROSSCOMPILING_EMULATOR}\" \"$<TARGET_FILE:weir>\" ${ARGN})
    string(MD5 install \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\") # Two may run at once.
    set(printed \"${PROJECT_BINARY_DIR}/printed-\${install}\")
    execute_process(COMMAND \${command} OUTPUT_FILE \${printed} COMMAND_ERROR_IS_FATAL ANY)
    file(INSTALL \${printed} DESTINATION \"${folder}\" RENAME ${name})
    file(REMOVE \${printed})")
endfunction()

weir_install_printed(${CMAKE_INSTALL_MANDIR}/man1/weir.1 man)
weir_install_printed(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/weir completion bash)
weir_install_printed(${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_weir completion zsh)
weir_install_printed(${CMAKE_INSTALL_DATADIR}/weir/weir.schema.json schema)

# The program and the unit look in /etc/weir whatever the prefix, so only an install for the whole
# system writes there. It never replaces a configuration.
install(CODE "set(default_configuration \"${PROJECT_SOURCE_DIR}/config/weir.yaml\")")
install(CODE [[
  if(CMAKE_INSTALL_PREFIX MATCHES "^/usr(/local)?/?$")
    set(etc $ENV{DESTDIR}/etc/weir)
    file(MAKE_DIRECTORY ${etc}/pipelines.d)
    if(NOT EXISTS ${etc}/credentials)
      file(MAKE_DIRECTORY ${etc}/credentials)
      file(CHMOD ${etc}/credentials PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    endif()
    if(NOT EXISTS ${etc}/weir.yaml)
      file(INSTALL ${default_configuration} DESTINATION /etc/weir)
    endif()
  endif()
]])
