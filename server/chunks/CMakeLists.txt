terrane_library(
  PUBLIC terrane::base terrane::graph terrane::proto
  PRIVATE hwy::hwy PkgConfig::xxhash zstd_archive)
