terrane_test(terrane::app terrane::tools)
