#ifndef TERRANE_TESTS_SUPPORT_WORLDS_H_
#define TERRANE_TESTS_SUPPORT_WORLDS_H_

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/generator/graph/world.h"
#include "server/recipes/presets.h"
#include "server/recipes/recipe.h"
#include "tests/support/reference_grid.h"

namespace terrane {

inline constexpr size_t kTestPlanBytes = size_t{16} << 20;

// The layer of recipes that tests write inline. It is six lines long.
inline constexpr std::string_view kTestLayer = R"([[layer]]
name = "ground"
tiles.floor = { id = 0 }
tiles.wall = { id = 1, solid = true }
tiles.rock = { id = 2, solid = true }
tiles.moss = { id = 3 }
)";

inline absl::StatusOr<std::shared_ptr<const Recipe>> ParseWithLayer(
    std::string_view body) {
  return Recipe::Parse("test", std::string(kTestLayer) + std::string(body),
                       "test.toml");
}

inline World MakeRecipeWorld(const Recipe& recipe, uint64_t seed = 1,
                             const Settings& settings = {}) {
  return recipe.MakeWorld(seed, settings, MakePlanCache(kTestPlanBytes))
      .value();
}

inline World MakeTestWorld(std::string_view body, uint64_t seed = 1) {
  return MakeRecipeWorld(*ParseWithLayer(body).value(), seed);
}

inline World MakePresetWorld(std::string_view name, uint64_t seed = 1,
                             const Settings& settings = {}) {
  return MakeRecipeWorld(*FindPreset(name), seed, settings);
}

inline Area GenerateArea(const World& world, const Rect& rect) {
  Area area;
  const absl::Status status = world.Generate(rect, area);
  EXPECT_TRUE(status.ok()) << status;
  return area;
}

// Decodes the tile ids of one layer, independently of tile_layout.h.
inline ReferenceGrid DecodeLayer(const World& world, const Rect& rect,
                                 const Area& area, size_t layer = 0) {
  const std::vector<Layer>& layers = world.description().layers;
  const uint8_t* next = area.tiles.data();
  for (size_t i = 0; i < layer; ++i)
    next += rect.width * rect.height * layers[i].bytes_per_tile;
  return {rect, [&](Point) {
            const int id =
                next[0] +
                (layers[layer].bytes_per_tile == 2 ? next[1] * 256 : 0);
            next += layers[layer].bytes_per_tile;
            return id;
          }};
}

inline ReferenceGrid GenerateGroundLayer(const World& world, const Rect& rect) {
  return DecodeLayer(world, rect, GenerateArea(world, rect));
}

inline ReferenceGrid GenerateWalkableGrid(const World& world,
                                          const Rect& rect) {
  const Area area = GenerateArea(world, rect);
  ReferenceGrid walkable(rect, [](Point) { return 1; });
  for (size_t layer = 0; layer < world.description().layers.size(); ++layer) {
    const ReferenceGrid ids = DecodeLayer(world, rect, area, layer);
    for (const TileKind& kind : world.description().layers[layer].tiles) {
      for (size_t i = 0; kind.solid && i < ids.cells.size(); ++i) {
        if (std::cmp_equal(ids.cells[i], kind.id)) walkable.cells[i] = 0;
      }
    }
  }
  return walkable;
}

// Returns 1 where the output mask of `stage` is set.
inline ReferenceGrid GenerateStageMask(const World& world,
                                       std::string_view stage,
                                       const Rect& rect) {
  const std::vector<uint8_t> levels = world.InspectStage(stage, rect).value();
  return {rect, [&, i = size_t{0}](Point) mutable { return levels[i++] != 0; }};
}

inline std::vector<Rect> FindObjects(const World& world, const Rect& rect,
                                     std::string_view kind) {
  std::vector<Rect> found;
  for (const Object& object : GenerateArea(world, rect).objects) {
    if (world.description().object_kinds[object.kind].name == kind)
      found.push_back(object.rect);
  }
  return found;
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_WORLDS_H_
