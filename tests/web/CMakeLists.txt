if(NOT TERRANE_VIEWER)
  message(WARNING "SKIPPED the browser tests: TERRANE_VIEWER is off")
  return()
endif()

file(GLOB suites CONFIGURE_DEPENDS *_test.js)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME web/${name} COMMAND ${NODE} --test-reporter=spec ${suite}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(web/${name} PROPERTIES
    ENVIRONMENT "TERRANE_BINARY=$<TARGET_FILE:terrane>"
    TIMEOUT 600)
endforeach()

# A parallel ctest starts the suites with the highest COST first.
set_tests_properties(web/viewer_test web/viewer_token_test PROPERTIES COST 30)
