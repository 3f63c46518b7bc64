#ifndef TERRANE_SERVER_MAPS_SEARCH_SEARCH_TARGET_H_
#define TERRANE_SERVER_MAPS_SEARCH_SEARCH_TARGET_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/graph/world.h"
#include "server/generator/graph/world_description.h"

namespace terrane {

// The target of a search: either an object kind or a set of tiles.
struct SearchTarget {
  struct Tile {
    int layer = 0;
    uint16_t id = 0;
  };

  // `name` is an object kind, "layer.tile", or an unqualified tile name, which
  // matches in every layer. The error for an unknown name suggests the closest
  // one.
  static absl::StatusOr<SearchTarget> FromName(
      const WorldDescription& description, std::string_view name);

  // Returns the layers and object kinds that a search must generate.
  AreaSelection GetAreaSelection() const;

  std::optional<int> object_kind;
  std::vector<Tile> tiles;  // Bottom layer first.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_SEARCH_SEARCH_TARGET_H_
