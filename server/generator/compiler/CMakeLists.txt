terrane_library(PUBLIC terrane::formula terrane::graph PRIVATE PkgConfig::xxhash)
