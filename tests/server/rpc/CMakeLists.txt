terrane_test(terrane::rpc)
