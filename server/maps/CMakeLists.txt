terrane_library(PUBLIC terrane::graph terrane::png PRIVATE hwy::hwy)
