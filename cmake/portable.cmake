# WEIR_PORTABLE links everything statically but glibc, libstdc++, OpenSSL and zstd. Every system
# has those, their interfaces are stable, and their security updates must reach Weir. It needs a
# toolchain file from cross-toolchains/, whose sysroot holds the static libraries.

# Found before the suffix is set, so that they are found as shared libraries.
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)

# Debian's CMake packages describe only the shared library, although the static one lies beside it.
function(weir_use_static_libraries)
  get_directory_property(targets IMPORTED_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(configurations ${target} IMPORTED_CONFIGURATIONS)
    foreach(configuration IN LISTS configurations)
      get_target_property(file ${target} IMPORTED_LOCATION_${configuration})
      if(file MATCHES "^(.*)\\.so[.0-9]*$")
        set_property(TARGET ${target} PROPERTY IMPORTED_LOCATION_${configuration}
                                               ${CMAKE_MATCH_1}.a)
      endif()
    endforeach()
  endforeach()
endfunction()

# The hardening that Debian's own packages get.
add_compile_options(-fstack-protector-strong $<$<CONFIG:Release>:-D_FORTIFY_SOURCE=2>)
add_link_options(LINKER:-z,relro,-z,now,--as-needed,--gc-sections)

# The plain table of relocations is a quarter of a MiB, all of it read at the start.
include(CheckLinkerFlag)
check_linker_flag(CXX "LINKER:-z,pack-relative-relocs,--fatal-warnings" WEIR_PACKS_RELOCATIONS)
if(WEIR_PACKS_RELOCATIONS)
  add_link_options(LINKER:-z,pack-relative-relocs)
endif()
