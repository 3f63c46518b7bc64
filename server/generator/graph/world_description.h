#ifndef TERRANE_SERVER_GENERATOR_GRAPH_WORLD_DESCRIPTION_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_WORLD_DESCRIPTION_H_

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "server/generator/grid/rect.h"

namespace terrane {

inline constexpr int kChunkSize = 64;

// The coordinate space: all of int32 on both axes.
inline constexpr Rect kAllTiles = {INT32_MIN, INT32_MIN, int64_t{1} << 32,
                                   int64_t{1} << 32};

using Property = std::variant<bool, double, std::string>;

struct TileKind {
  uint16_t id = 0;
  std::string name;
  // "#rrggbb" or "#rrggbbaa" in lower case. Empty means transparent.
  std::string color;
  // One UTF-8 character for text maps. Empty means transparent.
  std::string glyph;
  bool solid = false;
  std::map<std::string, Property> properties;
};

struct Layer {
  std::string name;
  int bytes_per_tile = 1;
  std::vector<TileKind> tiles;  // Sorted by id.
};

// A kind of object and its appearance on maps. With an empty `color` or `glyph`
// it is not drawn on images or text maps, respectively.
struct ObjectKind {
  std::string name;
  std::string color;
  std::string glyph;
};

// An invariant of the generated tiles. The generator only passes it on to the
// verifier, which shares no code with the stages.
struct Promise {
  std::string kind;
  std::map<std::string, int64_t> numbers;
  std::map<std::string, std::vector<std::string>> names;
};

// Returns the `name` member of each element, for FormatUnknownName().
template <typename Container>
std::vector<std::string> CollectNames(const Container& elements) {
  std::vector<std::string> names;
  names.reserve(elements.size());
  for (const auto& element : elements) names.emplace_back(element.name);
  return names;
}

// The seed-independent properties of a world.
struct WorldDescription {
  int chunk_width = kChunkSize;
  int chunk_height = kChunkSize;
  int64_t width = 0;   // 0 is endless.
  int64_t height = 0;  // 0 is endless.
  // A chunk is in the world if it overlaps `bounds`.
  Rect bounds = kAllTiles;
  std::vector<Layer> layers;  // Bottom first.
  std::vector<ObjectKind> object_kinds;
  std::vector<Promise> promises;
  // The output names that World::InspectStage() accepts.
  std::vector<std::string> stages;
  // The size of the plan that covers the entire world and must be computed
  // before the first chunk, or 0 if there is none.
  int64_t global_plan_tile_count = 0;

  Rect GetChunkRect(int64_t chunk_x, int64_t chunk_y) const {
    return {chunk_x * chunk_width, chunk_y * chunk_height, chunk_width,
            chunk_height};
  }

  // Returns the chunks that overlap `tiles`, in chunk coordinates.
  Rect GetOverlappingChunks(const Rect& tiles) const {
    return Rect::FromEdges(FloorDiv(tiles.x, chunk_width),
                           FloorDiv(tiles.y, chunk_height),
                           CeilDiv(tiles.right(), chunk_width),
                           CeilDiv(tiles.bottom(), chunk_height));
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_WORLD_DESCRIPTION_H_
