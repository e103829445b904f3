set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0) # With CMAKE_UNITY_BUILD, a whole folder is one file.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_FLAGS_DEBUG "-g1")

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # -Wrestrict misfires inside std::string, -Wdangling-reference on any look-up by a temporary, and
  # -Wsubobject-linkage in unity builds. -Wpsabi is about linking with code from before GCC 7.
  add_compile_options(-Wno-restrict -Wno-subobject-linkage -Wno-psabi)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options(-Wno-dangling-reference)
  endif()
else()
  # libstdc++ 12 implements stable_sort with a function that it has itself deprecated.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(WEIR_WERROR)
  add_compile_options(-Werror)
endif()

# Fused multiply-add would make arm64 compute other numbers than amd64.
add_compile_options(-ffp-contract=off)
add_compile_definitions(_FILE_OFFSET_BITS=64)

# The program does not depend on where it was built.
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

if(WEIR_SANITIZE MATCHES "undefined")
  # Out-of-range conversions give another number on each architecture.
  add_compile_options(-fsanitize=float-cast-overflow)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()

if(WEIR_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()
