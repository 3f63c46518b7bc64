terrane_test(terrane::store)

# The cases that need PostgreSQL are a test of their own, which starts one.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
set_tests_properties(server/store PROPERTIES ENVIRONMENT GTEST_FILTER=-*Postgres*)
add_test(NAME server/store/postgres
         COMMAND ${SYSTEM_PYTHON} ${PROJECT_SOURCE_DIR}/tests/e2e/postgres.py
                 $<TARGET_FILE:store_test> --gtest_brief=1 --gtest_filter=*Postgres*)
set_tests_properties(server/store/postgres PROPERTIES TIMEOUT 600)
