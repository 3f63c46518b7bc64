# terrane::client is the documented name of this library.
terrane_library(NAME client
  PUBLIC absl::function_ref absl::statusor terrane::proto
  PRIVATE terrane::common terrane::stubs PkgConfig::xxhash PkgConfig::zstd)
