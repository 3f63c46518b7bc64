terrane_test(terrane::calls terrane::grpc terrane::http)
