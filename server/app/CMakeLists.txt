terrane_library(OPTIMIZATION -O1
  PUBLIC terrane::listener terrane::service
  PRIVATE absl::time PkgConfig::prometheus spdlog::spdlog terrane::grpc terrane::http)
