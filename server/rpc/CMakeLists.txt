terrane_library(OPTIMIZATION -O2 PUBLIC terrane::base terrane::proto PRIVATE nlohmann_json::nlohmann_json)
