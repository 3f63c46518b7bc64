# Installs the license notices of all third-party code that is compiled into,
# linked by or bundled with each component. They go to share/<package>/notices,
# because slim container images discard share/doc.

# Installs the copyright file of each of the given Debian packages.
function(install_debian_notices component destination)
  foreach(package IN LISTS ARGN)
    # The file may be a symbolic link into another package's directory.
    file(REAL_PATH /usr/share/doc/${package}/copyright copyright)
    install(FILES ${copyright} DESTINATION ${destination} RENAME ${package}.txt
            COMPONENT ${component})
  endforeach()
  # Debian's copyright files refer to these for the full text.
  install(FILES /usr/share/common-licenses/Apache-2.0 /usr/share/common-licenses/GPL-3
          DESTINATION ${destination} COMPONENT ${component})
  install(FILES third_party/gcc/NOTICE DESTINATION ${destination} RENAME gcc-runtime.txt
          COMPONENT ${component})
  install(FILES third_party/grpc/NOTICE DESTINATION ${destination} RENAME grpc-health-proto.txt
          COMPONENT ${component})
endfunction()

set(library_packages libabsl-dev libhwy-dev libmd-dev libtomlplusplus-dev libutf8proc-dev libxxhash-dev)
if(TERRANE_CLIENT)
  list(APPEND library_packages libgrpc++-dev libprotobuf-dev libzstd-dev)
endif()
install_debian_notices(libraries ${CMAKE_INSTALL_DATADIR}/libterrane-dev/notices
                       ${library_packages})

if(TERRANE_PROGRAM)
  set(destination ${CMAKE_INSTALL_DATADIR}/terrane/notices)
  install_debian_notices(program ${destination} ${library_packages}
    libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libcli11-dev
    libfmt-dev libpq-dev libpugixml-dev libspdlog-dev libspng-dev libsqlite3-dev libssl-dev
    nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev)
  if(TERRANE_VIEWER)
    install(FILES client/viewer/licenses.txt DESTINATION ${destination} RENAME viewer.txt
            COMPONENT program)
  endif()
endif()
