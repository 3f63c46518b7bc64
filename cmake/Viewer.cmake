# terrane_embed_viewer(<target>)
# Bundles client/viewer into viewer_files.inc, for <target> to include. With
# TERRANE_VIEWER off that file is empty, and the build needs no Node.
option(TERRANE_VIEWER "Put the viewer in the binary, which needs Node" ON)

if(TERRANE_VIEWER)
  find_program(NODE node)
  find_program(NPM npm)
  if(NOT NODE OR NOT NPM OR NOT EXISTS ${PROJECT_SOURCE_DIR}/node_modules/esbuild)
    message(FATAL_ERROR
      "The viewer needs Node and its packages. Run ./run build, or `npm ci` in "
      "${PROJECT_SOURCE_DIR}; or leave it out with -DTERRANE_VIEWER=OFF.")
  endif()
endif()

function(terrane_embed_viewer target)
  if(NOT TERRANE_VIEWER)
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/no_viewer)
    file(CONFIGURE OUTPUT ${directory}/viewer_files.inc CONTENT "")
    target_include_directories(${target} PRIVATE ${directory})
    return()
  endif()

  set(root ${PROJECT_SOURCE_DIR})
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/viewer)
  file(MAKE_DIRECTORY ${directory})
  file(GLOB sources CONFIGURE_DEPENDS
    ${root}/client/viewer/*.* ${root}/client/web/src/*.ts ${root}/proto/terrane/v1/*.proto)
  add_custom_command(
    OUTPUT ${directory}/viewer_files.inc
    BYPRODUCTS ${directory}/icon.svg ${directory}/index.html ${directory}/licenses.txt
               ${directory}/viewer.css ${directory}/viewer.js
    COMMAND ${NPM} run generate --silent --no-update-notifier --workspace client/web
    COMMAND ${NODE} client/viewer/bundle.js ${directory}/viewer_files.inc
    DEPENDS ${sources} ${root}/package-lock.json ${root}/tsconfig.json
    WORKING_DIRECTORY ${root}
    COMMENT "Bundling the viewer")
  target_sources(${target} PRIVATE ${directory}/viewer_files.inc)
  target_include_directories(${target} PRIVATE ${directory})
endfunction()
