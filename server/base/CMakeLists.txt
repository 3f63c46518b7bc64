terrane_library(
  PUBLIC terrane::common absl::any_invocable absl::cleanup absl::hash absl::node_hash_map Threads::Threads)
