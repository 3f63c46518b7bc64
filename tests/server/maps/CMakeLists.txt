terrane_test(terrane::maps terrane::generator PkgConfig::spng hwy::hwy)
