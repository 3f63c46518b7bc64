terrane_test(terrane::base)
