terrane_library(PUBLIC terrane::compiler)
