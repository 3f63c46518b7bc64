terrane_library(
  PUBLIC terrane::base terrane::grid absl::flat_hash_map absl::flat_hash_set
         absl::inlined_vector)
