terrane_test(terrane::app)
