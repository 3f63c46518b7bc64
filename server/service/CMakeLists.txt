terrane_library(OPTIMIZATION -O2
  PUBLIC terrane::base terrane::chunks terrane::generator terrane::proto terrane::rpc terrane::store
  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto spdlog::spdlog terrane::maps)
