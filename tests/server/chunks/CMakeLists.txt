terrane_test(terrane::chunks terrane::client terrane::recipes hwy::hwy PkgConfig::zstd)
