#include "server/maps/search/search_target.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "common/error_format.h"
#include "common/tile_name.h"

namespace terrane {

absl::StatusOr<SearchTarget> SearchTarget::FromName(
    const WorldDescription& description, std::string_view name) {
  std::vector<std::string> names;
  for (int kind = 0; std::cmp_less(kind, description.object_kinds.size());
       ++kind) {
    names.push_back(description.object_kinds[kind].name);
    if (names.back() == name) return SearchTarget{.object_kind = kind};
  }
  SearchTarget target;
  const TileName tile_name = TileName::Parse(name);
  for (int index = 0; std::cmp_less(index, description.layers.size());
       ++index) {
    const Layer& layer = description.layers[index];
    for (const TileKind& tile : layer.tiles) {
      names.push_back(tile_name.layer ? QualifyTileName(layer.name, tile.name)
                                      : tile.name);
      if (tile_name.Matches(layer.name, tile.name))
        target.tiles.push_back({index, tile.id});
    }
  }
  if (!target.tiles.empty()) return target;
  return absl::InvalidArgumentError(FormatUnknownName("kind", name, names));
}

AreaSelection SearchTarget::GetAreaSelection() const {
  std::vector<int> layers(tiles.size());
  std::ranges::transform(tiles, layers.begin(), &Tile::layer);
  return {.layers = std::move(layers),
          .object_kinds =
              object_kind ? std::vector{*object_kind} : std::vector<int>()};
}

}  // namespace terrane
