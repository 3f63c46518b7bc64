# Installs GCC's C++ runtime beside the program, in lib/terrane, because Debian
# 12 and 13 have an older one. The program's rpath loads it first, so gRPC and
# the other shared libraries use the same copy. Linking it statically would put
# two copies in one process.

set(runtime_directory ${PROJECT_BINARY_DIR}/runtime)
file(MAKE_DIRECTORY ${runtime_directory})
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${TERRANE_GCC} -print-file-name=${library}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded -o ${runtime_directory}/${library} ${path}
                  COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${runtime_directory}/${library} DESTINATION lib/terrane COMPONENT program)
endforeach()

# Linking with the final rpath avoids CMake's padding, whose empty entries would
# make the loader search the working directory. The toolchain may append its own
# directory, which the build tree needs and the installation must not keep.
set(rpath "$ORIGIN/../lib/terrane")
set_target_properties(terrane PROPERTIES INSTALL_RPATH ${rpath} BUILD_WITH_INSTALL_RPATH ON)
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/bin/terrane\"
                   NEW_RPATH [[${rpath}]])" COMPONENT program)
