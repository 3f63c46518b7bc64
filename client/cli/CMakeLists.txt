terrane_library(OPTIMIZATION -O1
  PUBLIC terrane::common CLI11::CLI11
  PRIVATE absl::time terrane::tools)
target_compile_definitions(terrane_cli PRIVATE TERRANE_VERSION="${PROJECT_VERSION}")
