terrane_library(OPTIMIZATION -O2
  PUBLIC absl::base absl::function_ref absl::raw_logging_internal absl::statusor absl::strings
  PRIVATE absl::cleanup)
