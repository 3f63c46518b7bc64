#ifndef TERRANE_COMMON_TILE_NAME_H_
#define TERRANE_COMMON_TILE_NAME_H_

#include <optional>
#include <string>
#include <string_view>

namespace terrane {

// A reference to a tile as users write it: "tile", or "layer.tile". It points
// into the parsed text.
struct TileName {
  static constexpr TileName Parse(std::string_view text) {
    const size_t dot = text.find('.');
    if (dot == std::string_view::npos) return {std::nullopt, text};
    return {text.substr(0, dot), text.substr(dot + 1)};
  }

  // An unqualified name matches its tile in every layer.
  constexpr bool Matches(std::string_view layer_name,
                         std::string_view tile_name) const {
    return tile == tile_name && layer.value_or(layer_name) == layer_name;
  }

  std::optional<std::string_view> layer;
  std::string_view tile;
};

// Returns "layer.tile".
inline std::string QualifyTileName(std::string_view layer,
                                   std::string_view tile) {
  return std::string(layer).append(".").append(tile);
}

}  // namespace terrane

#endif  // TERRANE_COMMON_TILE_NAME_H_
