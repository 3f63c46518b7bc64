# The dependencies of terrane::common, to build it or to link an installed copy.

find_package(absl CONFIG REQUIRED)

find_package(PkgConfig REQUIRED)
