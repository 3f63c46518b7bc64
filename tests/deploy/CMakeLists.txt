set(environment
  PYTHONPATH=${PROJECT_BINARY_DIR}/tests/e2e:${PROJECT_SOURCE_DIR}/tests/e2e
  TERRANE_BINARY=$<TARGET_FILE:terrane>
  CXX=${CMAKE_CXX_COMPILER})
set(suites compose kubernetes monitoring systemd)
# A sanitized library links only into a sanitized program.
if(TERRANE_VIEWER AND NOT TERRANE_SANITIZE)
  list(APPEND suites install)
endif()
foreach(name ${suites})
  add_test(NAME deploy/${name} COMMAND ${SYSTEM_PYTHON} tests/deploy/${name}_test.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(deploy/${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "OK \\(skipped=" TIMEOUT 600)
endforeach()

add_custom_target(check_fetch_content
  COMMAND ${CMAKE_COMMAND} -E env ${environment} ${SYSTEM_PYTHON} tests/deploy/fetch_content.py
  DEPENDS terrane python_stubs
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  USES_TERMINAL)
