terrane_library(OPTIMIZATION -O2 PUBLIC terrane::listener terrane::rpc)
