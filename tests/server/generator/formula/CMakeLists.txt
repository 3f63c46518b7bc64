terrane_test(terrane::formula)
