terrane_library(
  PUBLIC terrane::formula terrane::graph
  PRIVATE terrane::stages tomlplusplus::tomlplusplus PkgConfig::md PkgConfig::utf8proc
          PkgConfig::xxhash)

# All that a game needs to generate worlds offline.
add_library(terrane::generator ALIAS terrane_recipes)

# ccache does not track the files that presets.cc reads with #embed. Their hash is
# therefore put on its command line, so that a changed preset is a cache miss.
file(GLOB presets CONFIGURE_DEPENDS presets/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(presets_hash "")
foreach(preset IN LISTS presets)
  file(SHA256 ${preset} file_hash)
  string(SHA256 presets_hash "${presets_hash}${file_hash}")
endforeach()
set_source_files_properties(presets.cc PROPERTIES
  COMPILE_DEFINITIONS TERRANE_PRESETS_HASH=${presets_hash}
  SKIP_PRECOMPILE_HEADERS ON
  SKIP_UNITY_BUILD_INCLUSION ON)
