add_executable(cpp_driver cpp_driver.cc)
target_link_libraries(cpp_driver PRIVATE terrane::client nlohmann_json::nlohmann_json)

# These share the stubs and the harness of tests/e2e.
set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/tests/e2e:${PROJECT_SOURCE_DIR}/tests/e2e
  TERRANE_BINARY=$<TARGET_FILE:terrane>
  CPP_DRIVER=$<TARGET_FILE:cpp_driver>)
foreach(name cross_client godot python unity)
  add_test(NAME clients/${name} COMMAND ${SYSTEM_PYTHON} tests/clients/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(clients/${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "OK \\(skipped=" TIMEOUT 600)
endforeach()
