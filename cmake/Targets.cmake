# Functions that define one target per directory, named after the directory.

option(TERRANE_UNITY_BUILD "Compile each target as one translation unit" ON)
# No target uses modules, and scanning for them would disable unity builds.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

# Adds the sources below the current directory to `target`, except those of
# subdirectories that have their own CMakeLists.txt.
function(terrane_add_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  file(GLOB_RECURSE subprojects RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM subprojects CMakeLists.txt)
  foreach(subproject IN LISTS subprojects)
    cmake_path(GET subproject PARENT_PATH directory)
    list(FILTER sources EXCLUDE REGEX "^${directory}/")
  endforeach()
  target_sources(${target} PRIVATE ${sources})

  # A Highway source includes itself once per instruction set, so it must be a
  # translation unit of its own.
  foreach(source IN LISTS sources)
    file(STRINGS ${source} dispatches REGEX "hwy/foreach_target.h" LIMIT_COUNT 1)
    if(dispatches)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${TERRANE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Lowers a release build's optimization level from -O3, which only the generator
# and the other vectorized code benefit from. Use -O2 for code that runs for each
# request, and -O1, which compiles about twice as fast, for the rest. Never use
# -O0: the linker may pick that copy of an inline function for the whole program.
function(terrane_set_optimization target level)
  if(PROJECT_IS_TOP_LEVEL AND NOT TERRANE_SANITIZE)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
  endif()
endfunction()

# terrane_library([NAME <name>] [OPTIMIZATION <level>] [PUBLIC <libs>...] [PRIVATE <libs>...])
# Defines the static library terrane::<name>. The default name is the directory's.
function(terrane_library)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;OPTIMIZATION" "PUBLIC;PRIVATE")
  if(NOT arg_NAME)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME arg_NAME)
  endif()
  set(target terrane_${arg_NAME})
  add_library(${target} STATIC)
  add_library(terrane::${arg_NAME} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${arg_NAME})
  terrane_add_sources(${target})
  terrane_set_optimization(${target} "${arg_OPTIMIZATION}")
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# terrane_test(<libs>...)
# Defines the GoogleTest program <directory>_test. Its CTest name is its path
# below tests/, and it runs in the repository's root.
function(terrane_test)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/tests
             OUTPUT_VARIABLE path)
  add_executable(${name}_test)
  terrane_add_sources(${name}_test)
  terrane_set_optimization(${name}_test -O1)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${path} COMMAND ${name}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${path} PROPERTIES TIMEOUT 600)
endfunction()
