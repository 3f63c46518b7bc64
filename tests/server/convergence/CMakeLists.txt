terrane_test(terrane::client terrane::service)
