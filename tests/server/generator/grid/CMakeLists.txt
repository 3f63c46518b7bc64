terrane_test(terrane::grid hwy::hwy)
