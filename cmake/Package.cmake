# cpack makes two Debian packages: terrane and libterrane-dev.

if(NOT TERRANE_PROGRAM)
  return()
endif()

# It is outside the install prefix, so only the package has it. It may contain a password.
install(FILES deploy/systemd/terrane.default DESTINATION /etc/default RENAME terrane
        PERMISSIONS OWNER_READ OWNER_WRITE COMPONENT settings EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT Terrane)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_COMPONENTS_ALL program settings libraries)
set(CPACK_COMPONENT_PROGRAM_GROUP server)
set(CPACK_COMPONENT_SETTINGS_GROUP server)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME terrane)
set(CPACK_DEBIAN_SERVER_PACKAGE_SECTION net)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server with its viewer, and the command line.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${runtime_directory})
# For tls:// addresses.
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS ca-certificates)
file(GLOB CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/*)

set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libterrane-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The C++ libraries terrane::generator and terrane::client.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
    "libabsl-dev, libhwy-dev, libmd-dev, libtomlplusplus-dev, libutf8proc-dev, libxxhash-dev, pkg-config")
# Only terrane::client needs these.
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_RECOMMENDS
    "libgrpc++-dev, libprotobuf-dev, libzstd-dev, protobuf-compiler-grpc")

include(CPack)
