terrane_library(
  PUBLIC terrane::common
  PRIVATE absl::int128)
