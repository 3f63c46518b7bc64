# The generator and its golden test alone, which need few libraries. See `run`.
cmake_minimum_required(VERSION 4.4)
project(determinism LANGUAGES C CXX)

include(../../cmake/Toolchain.cmake)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(TERRANE_CLIENT OFF CACHE BOOL "")
add_subdirectory(../.. terrane)

find_package(GTest CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
add_executable(golden ../server/recipes/golden_test.cc)
target_link_libraries(golden PRIVATE terrane::generator hwy::hwy GTest::gtest_main)
# The test must be compiled for the same instruction sets as the kernels.
target_compile_definitions(golden PRIVATE $<TARGET_PROPERTY:terrane_grid,COMPILE_DEFINITIONS>)
