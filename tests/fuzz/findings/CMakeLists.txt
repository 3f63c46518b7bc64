terrane_test(terrane::generator)
