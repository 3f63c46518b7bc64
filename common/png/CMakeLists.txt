terrane_library(OPTIMIZATION -O2 PUBLIC terrane::common PRIVATE PkgConfig::spng)
