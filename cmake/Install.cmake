# The components of `cmake --install`: "program" and "libraries".

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Headers include each other as "server/...", so they have their own directory.
set(header_directory ${CMAKE_INSTALL_INCLUDEDIR}/terrane)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/terrane)

# Installs the given headers, and the project headers that they include.
function(install_public_headers)
  set(pending ${ARGN})
  set(installed "")
  while(pending)
    list(POP_FRONT pending header)
    if(header IN_LIST installed)
      continue()
    endif()
    list(APPEND installed ${header})
    cmake_path(GET header PARENT_PATH directory)
    install(FILES ${header} DESTINATION ${header_directory}/${directory} COMPONENT libraries)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(STRINGS ${header} includes REGEX "^#include \"(client|common|server)/")
    list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${includes})
  endwhile()
endfunction()

# Installs the given targets as <name>-targets.cmake, with their dependency list.
function(install_export name)
  list(TRANSFORM ARGN PREPEND terrane_ OUTPUT_VARIABLE targets)
  install(TARGETS ${targets} EXPORT ${name}-targets
          ARCHIVE COMPONENT libraries INCLUDES DESTINATION ${header_directory})
  install(EXPORT ${name}-targets NAMESPACE terrane:: DESTINATION ${package_directory}
          COMPONENT libraries)
  install(FILES cmake/dependencies/${name}.cmake DESTINATION ${package_directory}/dependencies
          COMPONENT libraries)
endfunction()

install_export(common common)

install_export(generator base grid formula graph compiler stages recipes)
set_target_properties(terrane_recipes PROPERTIES EXPORT_NAME generator)
install_public_headers(server/recipes/presets.h)

if(TERRANE_CLIENT)
  install_export(client messages proto stubs client)
  install_public_headers(client/cpp/areas.h client/cpp/client.h client/cpp/live_world.h
                         client/cpp/region.h)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/proto/terrane proto/terrane
          DESTINATION ${header_directory} COMPONENT libraries
          FILES_MATCHING PATTERN *.h PATTERN *.proto)
endif()

write_basic_package_version_file(terrane-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/terrane-config.cmake ${PROJECT_BINARY_DIR}/terrane-config-version.cmake
        DESTINATION ${package_directory} COMPONENT libraries)

if(TERRANE_PROGRAM)
  install(TARGETS terrane COMPONENT program)
  install(FILES deploy/systemd/terrane.service DESTINATION lib/systemd/system COMPONENT program)
  include(cmake/Runtime.cmake)
endif()
include(cmake/Notices.cmake)
