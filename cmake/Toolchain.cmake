# Language, warnings, sanitizers, and tools that speed up builds.

option(TERRANE_WERROR "Treat compiler warnings as errors" OFF)
set(TERRANE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

# Clang builds use GCC's standard library too.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(TERRANE_GCC ${CMAKE_CXX_COMPILER})
elseif(NOT CMAKE_CROSSCOMPILING)
  find_program(TERRANE_GCC g++ REQUIRED)
  execute_process(COMMAND ${TERRANE_GCC} -print-libgcc-file-name
                  OUTPUT_VARIABLE libgcc COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET libgcc PARENT_PATH gcc_directory)
  add_compile_options(--gcc-install-dir=${gcc_directory})
  add_link_options(--gcc-install-dir=${gcc_directory} LINKER:-rpath,${gcc_directory})
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
# libstdc++ has a #warning in <ciso646>, which Debian's Abseil includes.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-cpp> "$<$<CXX_COMPILER_ID:Clang>:-Wno-#warnings>")
# GCC 16 reports this falsely for the inlined destructor of an ordinary std::vector.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
# GCC and Clang both provide #embed in C++23, as an extension.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-c23-extensions>)
if(TERRANE_WERROR)
  add_compile_options(-Werror)
endif()

if(TERRANE_SANITIZE)
  add_compile_options(-fsanitize=${TERRANE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TERRANE_SANITIZE})
endif()

# Collecting GCC's garbage less often saves about 5% of the compile time.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD AND NOT CMAKE_LINKER_TYPE)
  add_link_options(-fuse-ld=mold)
endif()
# gRPC and Abseil list many shared libraries that the program never calls.
add_link_options(LINKER:--as-needed)
