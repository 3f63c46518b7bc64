terrane_test(terrane::generator terrane::stages hwy::hwy)
