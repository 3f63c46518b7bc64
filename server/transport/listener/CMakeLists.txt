terrane_library(OPTIMIZATION -O1 PUBLIC terrane::base PRIVATE absl::strings spdlog::spdlog)
