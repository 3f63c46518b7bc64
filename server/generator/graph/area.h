#ifndef TERRANE_SERVER_GENERATOR_GRAPH_AREA_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_AREA_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "server/generator/grid/rect.h"

namespace terrane {

// A generated game entity, such as a chest or a room.
struct Object {
  // Equal in every chunk that the object overlaps. Less than 2^63.
  uint64_t id = 0;
  int kind = 0;  // Index into WorldDescription::object_kinds.
  Rect rect;

  friend bool operator==(const Object&, const Object&) = default;
};

// The content of a rectangle of a world.
struct Area {
  // The layers in order, each row-major, with little-endian tile ids.
  std::vector<uint8_t> tiles;
  // Every object that overlaps the rectangle, unclipped and sorted by id.
  std::vector<Object> objects;

  friend bool operator==(const Area&, const Area&) = default;
};

// The parts of an Area that a caller will read, as indices into the lists of
// WorldDescription. nullopt selects all. The rest is not computed: other layers
// have unspecified tiles, and objects of other kinds may be missing.
struct AreaSelection {
  std::optional<std::vector<int>> layers;
  std::optional<std::vector<int>> object_kinds;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_AREA_H_
