# The dependencies of terrane::generator, to build it or to link an installed copy.

find_package(Threads REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)

pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
