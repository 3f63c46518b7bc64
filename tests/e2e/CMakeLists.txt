# The tests use stock protoc output, like any Python client, and the distribution's grpcio and
# zstandard, which only the system Python can import.
find_program(SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)
find_program(GRPC_PYTHON_PLUGIN grpc_python_plugin REQUIRED)

set(stubs ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/proto/terrane/v1/*.proto)
add_custom_command(
  OUTPUT terrane/v1/chunk_service_pb2_grpc.py
  COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/proto
          --python_out=${stubs} --grpc_out=${stubs}
          --plugin=protoc-gen-grpc=${GRPC_PYTHON_PLUGIN} ${protos}
  DEPENDS ${protos}
  COMMENT "Generating Python stubs")
add_custom_target(python_stubs ALL DEPENDS terrane/v1/chunk_service_pb2_grpc.py)

function(add_suite name)
  add_test(NAME e2e/${name} COMMAND ${SYSTEM_PYTHON} ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(e2e/${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${stubs}:${CMAKE_CURRENT_SOURCE_DIR};TERRANE_BINARY=$<TARGET_FILE:terrane>"
    SKIP_REGULAR_EXPRESSION "OK \\(skipped="
    TIMEOUT 600)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS *_test.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_suite(${name} ${suite})
endforeach()

# The same tests of saved worlds, with PostgreSQL as the store.
add_suite(on_postgres tests/e2e/postgres.py ${SYSTEM_PYTHON} -m unittest
          backup_test edit_limits_test edit_test saved_world_test tokens_test.TokenTest)

# A parallel ctest starts the suites with the highest COST first.
set_tests_properties(
  e2e/durability_test e2e/failover_test e2e/idle_clients_test e2e/keepalive_test
  e2e/limits_test e2e/load_test e2e/on_postgres e2e/replicas_test
  PROPERTIES COST 30)
