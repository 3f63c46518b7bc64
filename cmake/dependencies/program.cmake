# The program's additional dependencies. All come from the system; none is downloaded.

find_package(CLI11 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Boost CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)

pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
pkg_check_modules(spng REQUIRED IMPORTED_TARGET spng)

# zstd supports ZSTD_compressSequences only with static linking. Linking the whole archive
# prevents any call from resolving to the shared library that terrane::client links.
pkg_check_modules(recent_zstd REQUIRED libzstd>=1.5.4)
find_library(ZSTD_ARCHIVE libzstd.a HINTS ${recent_zstd_LIBRARY_DIRS} REQUIRED)
add_library(zstd_archive INTERFACE)
target_include_directories(zstd_archive SYSTEM INTERFACE ${recent_zstd_INCLUDE_DIRS})
target_link_libraries(zstd_archive INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,${ZSTD_ARCHIVE}>)
