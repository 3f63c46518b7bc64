terrane_test(terrane::service)
