terrane_library(OPTIMIZATION -O2
  PUBLIC terrane::client
  PRIVATE terrane::png terrane::stubs nlohmann_json::nlohmann_json pugixml::pugixml ZLIB::ZLIB)
