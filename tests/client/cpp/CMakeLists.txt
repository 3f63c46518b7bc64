terrane_test(terrane::app terrane::stubs terrane::tools)

# The manual's example is compiled as it stands, and run by a test.
set(manual ${PROJECT_SOURCE_DIR}/docs/client.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX REPLACE ".*```cpp\n([^`]*)```.*" "\\1" example "${text}")
file(CONFIGURE OUTPUT manual_example.cc CONTENT "@example@" @ONLY)
target_sources(cpp_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cc)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/manual_example.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
