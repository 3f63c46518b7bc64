terrane_test(terrane::common)
