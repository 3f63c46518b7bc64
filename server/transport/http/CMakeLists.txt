terrane_library(OPTIMIZATION -O2
  PUBLIC terrane::calls
  PRIVATE Boost::headers OpenSSL::SSL PkgConfig::xxhash)
# Boost 1.74's Asio uses std::exchange without including <utility>.
target_compile_options(terrane_http PRIVATE -include utility)
# Boost 1.74's Beast uses std::aligned_storage, which Clang reports as deprecated.
target_compile_options(terrane_http PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
terrane_embed_viewer(terrane_http)
