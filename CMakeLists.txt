cmake_minimum_required(VERSION 4.4)
project(terrane VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "World-generation server for 2D tile games")

set(minimum_GNU 16)
set(minimum_Clang 22)
if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS "${minimum_${CMAKE_CXX_COMPILER_ID}}")
  message(FATAL_ERROR "Terrane needs GCC 16 or Clang 22; ${CMAKE_CXX_COMPILER} is version "
                      "${CMAKE_CXX_COMPILER_VERSION}. See deploy/install-toolchain.")
endif()

# As a subproject of a game, only the two libraries are built.
include(CMakeDependentOption)
option(TERRANE_CLIENT "Build terrane::client, which needs gRPC" ON)
cmake_dependent_option(TERRANE_PROGRAM "Build the terrane program" ON
                       "PROJECT_IS_TOP_LEVEL;TERRANE_CLIENT" OFF)
cmake_dependent_option(TERRANE_TESTS "Build the tests and benchmarks" ON TERRANE_PROGRAM OFF)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Toolchain.cmake)
endif()
include(cmake/Targets.cmake)

include(cmake/dependencies/common.cmake)
add_subdirectory(common)

include(cmake/dependencies/generator.cmake)
add_subdirectory(server/base)
add_subdirectory(server/generator)
add_subdirectory(server/recipes)

if(TERRANE_CLIENT)
  include(cmake/dependencies/client.cmake)
  add_subdirectory(proto)
  add_subdirectory(client/cpp)
endif()

if(TERRANE_PROGRAM)
  include(cmake/dependencies/program.cmake)
  include(cmake/Viewer.cmake)
  add_subdirectory(common/png)
  add_subdirectory(server/chunks)
  add_subdirectory(server/maps)
  add_subdirectory(server/store)
  add_subdirectory(server/rpc)
  add_subdirectory(server/service)
  add_subdirectory(server/transport)
  add_subdirectory(server/app)
  add_subdirectory(client/tools)
  add_subdirectory(client/cli)
  add_subdirectory(server/main)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()

if(TERRANE_TESTS)
  find_package(GTest CONFIG REQUIRED)
  find_package(benchmark CONFIG REQUIRED)
  enable_testing()
  add_subdirectory(tests)
endif()
