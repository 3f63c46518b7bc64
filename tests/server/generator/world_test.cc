// Tests the invariants of every world, on every preset.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/worlds.h"

namespace terrane {
namespace {

class EveryRecipe : public testing::TestWithParam<std::string> {
 protected:
  static World MakeWorld(uint64_t seed, size_t plan_bytes = kTestPlanBytes) {
    const auto recipe = GetParam() == "sky_islands"
                            ? Recipe::Load("examples/sky_islands.toml").value()
                            : FindPreset(GetParam());
    const Settings settings =
        GetParam() == "island" ? Settings{{"width", "830"}, {"height", "800"}}
                               : Settings{};
    return recipe->MakeWorld(seed, settings, MakePlanCache(plan_bytes)).value();
  }

  // Returns the rectangles of the world's chunks within `radius` chunks of the
  // spawn, where content is dense.
  static std::vector<Rect> GetChunksNearSpawn(const World& world,
                                              int64_t radius) {
    const WorldDescription& description = world.description();
    const Point spawn = world.FindSpawn().value();
    const Point center = {FloorDiv(spawn.x, description.chunk_width),
                          FloorDiv(spawn.y, description.chunk_height)};
    std::vector<Rect> chunks;
    ForEachTile(Rect::FromPoint(center).Expand(radius), [&](Point chunk) {
      if (description.GetChunkRect(chunk.x, chunk.y)
              .Overlaps(description.bounds))
        chunks.push_back(description.GetChunkRect(chunk.x, chunk.y));
    });
    return chunks;
  }
};

TEST_P(EveryRecipe, AreaEqualsItsChunks) {
  for (const uint64_t seed : {1, 2, 3}) {
    const World world = MakeWorld(seed);
    const std::vector<Rect> chunks = GetChunksNearSpawn(world, 3);
    // Misalign `rect` with the chunk grid, so that the block borders differ.
    const Rect rect =
        chunks.front().Union(chunks.back()).Expand(Margin{13, 7, 0, 0});
    const Area full = GenerateArea(MakeWorld(seed), rect);
    for (size_t layer = 0; layer < world.description().layers.size(); ++layer) {
      const ReferenceGrid tiles = DecodeLayer(world, rect, full, layer);
      for (const Rect& chunk : chunks) {
        const Area part = GenerateArea(world, chunk);
        ASSERT_EQ(
            DecodeLayer(world, chunk, part, layer).cells,
            ReferenceGrid(chunk, [&](Point p) { return tiles(p); }).cells);
        std::vector<Object> overlapping;
        std::ranges::copy_if(
            full.objects, std::back_inserter(overlapping),
            [&](const Object& o) { return o.rect.Overlaps(chunk); });
        ASSERT_EQ(part.objects, overlapping);
      }
    }
    EXPECT_EQ(std::ranges::adjacent_find(full.objects, {}, &Object::id),
              full.objects.end());
  }
}

TEST_P(EveryRecipe, RowEqualsItsChunks) {
  const World world = MakeWorld(4);
  Rect chunk = GetChunksNearSpawn(world, 1).front();
  std::vector<Area> row(9);
  ASSERT_TRUE(world.GenerateRow(chunk, row).ok());
  for (const Area& area : row) {
    ASSERT_EQ(area, GenerateArea(world, chunk));
    chunk.x += chunk.width;
  }
}

TEST_P(EveryRecipe, SelectedContentIsComplete) {
  const World world = MakeWorld(5);
  const std::vector<Rect> chunks = GetChunksNearSpawn(world, 4);
  const Rect rect = chunks.front().Union(chunks.back());
  const Area full = GenerateArea(world, rect);
  const std::vector<int> none;
  for (int i = 0; i < std::ssize(world.description().layers); ++i) {
    Area part;
    world.Generate(rect, part,
                   {.layers = std::vector{i}, .object_kinds = none});
    EXPECT_EQ(DecodeLayer(world, rect, part, i).cells,
              DecodeLayer(world, rect, full, i).cells);
    EXPECT_TRUE(part.objects.empty());
  }
  for (int i = 0; i < std::ssize(world.description().object_kinds); ++i) {
    const auto of_this_kind = [&](std::vector<Object> objects) {
      std::erase_if(objects, [&](const Object& o) { return o.kind != i; });
      return objects;
    };
    Area part;
    world.Generate(rect, part,
                   {.layers = none, .object_kinds = std::vector{i}});
    EXPECT_EQ(of_this_kind(part.objects), of_this_kind(full.objects));
  }
}

TEST_P(EveryRecipe, OutputIsIndependentOfOrderThreadsAndCache) {
  const std::vector<Rect> chunks = GetChunksNearSpawn(MakeWorld(7), 6);
  const auto generate = [&](const std::vector<size_t>& order, size_t threads,
                            size_t plan_bytes) {
    const World world = MakeWorld(7, plan_bytes);
    std::vector<Area> areas(chunks.size());
    std::vector<std::jthread> workers;
    workers.reserve(threads);
    for (size_t first = 0; first < threads; ++first) {
      workers.emplace_back([&, first] {
        for (size_t i = first; i < order.size(); i += threads)
          world.Generate(chunks[order[i]], areas[order[i]]);
      });
    }
    workers.clear();
    return areas;
  };
  std::vector<size_t> order(chunks.size());
  std::ranges::iota(order, 0);
  const std::vector<Area> in_order = generate(order, 1, kTestPlanBytes);
  std::ranges::reverse(order);
  EXPECT_TRUE(generate(order, 1, kTestPlanBytes) == in_order);
  std::ranges::shuffle(order, std::mt19937(1));
  EXPECT_TRUE(generate(order, 4, kTestPlanBytes) == in_order);
  EXPECT_TRUE(generate(order, 4, 1) == in_order);
}

TEST_P(EveryRecipe, EverySeedBitAffectsOutput) {
  const Rect rect =
      Rect{200, 100, 400, 300}.Translate(0, GetParam() == "runner" ? -100 : 0);
  const Area one = GenerateArea(MakeWorld(1), rect);
  for (const int bit : {1, 31, 32, 53, 63}) {
    EXPECT_FALSE(GenerateArea(MakeWorld(1 + (uint64_t{1} << bit)), rect) == one)
        << bit;
  }
}

INSTANTIATE_TEST_SUITE_P(Worlds, EveryRecipe,
                         testing::Values("caves", "dungeon", "island",
                                         "overworld", "runner", "sandbox",
                                         "sky_islands"),
                         [](const auto& test) { return test.param; });

// Returns the fraction of tiles on which two equal-sized masks agree, minus the
// fraction expected if they were independent.
double ComputeExcessAgreement(const ReferenceGrid& a, const ReferenceGrid& b) {
  const auto size = static_cast<double>(a.cells.size());
  const double density_a = static_cast<double>(a.Count()) / size;
  const double density_b = static_cast<double>(b.Count()) / size;
  const double agreement =
      std::inner_product(a.cells.begin(), a.cells.end(), b.cells.begin(), 0.0,
                         std::plus(), std::equal_to()) /
      size;
  return agreement - (density_a * density_b) -
         ((1 - density_a) * (1 - density_b));
}

TEST(Worlds, NoiseHasNoPeriodOrSymmetry) {
  for (const std::string start : {"n > 0.5", "chance(0.5)"}) {
    const std::string recipe =
        "[[stage]]\nname = 'n'\nkind = 'noise'\nfrequency = 0.25\n"
        "[[stage]]\nname = 'a'\nkind = 'formula'\nvalue = '" +
        start + "'";
    const Rect rect = {0, 0, 256, 256};
    const World world = MakeTestWorld(recipe);
    const ReferenceGrid surroundings =
        GenerateStageMask(world, "a", {-256, -256, 512, 512});
    const ReferenceGrid original = GenerateStageMask(world, "a", rect);
    std::vector<ReferenceGrid> others = {
        {rect, [&](Point p) { return surroundings({-p.x, p.y}); }},
        {rect, [&](Point p) { return surroundings({p.x, -1 - p.y}); }},
        {rect, [&](Point p) { return surroundings({p.y, p.x}); }},
        GenerateStageMask(MakeTestWorld(recipe, 2), "a", rect),
        GenerateStageMask(MakeTestWorld(recipe, 2), "a", rect.Translate(1, 0))};
    for (const int64_t step : {64, 1 << 16, 1 << 18, 1 << 24, 1 << 30}) {
      others.push_back(GenerateStageMask(world, "a", rect.Translate(step, 0)));
      others.push_back(GenerateStageMask(world, "a", rect.Translate(0, -step)));
    }
    for (const ReferenceGrid& other : others)
      EXPECT_NEAR(ComputeExcessAgreement(original, other), 0, 0.02) << start;
  }
}

// Returns the fraction of each ground tile, and the count per 1,000 tiles of
// each object kind.
std::map<std::string, double> MeasureFrequencies(const std::string& preset,
                                                 Point corner) {
  constexpr int kSeeds = 160;
  const Rect rect = {corner.x, corner.y, 128, 128};
  const double weight = 1.0 / (kSeeds * 128 * 128);
  std::map<std::string, double> frequencies;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const World world = MakePresetWorld(
        preset, seed,
        preset == "overworld" ? Settings{{"frequency", "0.01"}} : Settings{});
    const Area area = GenerateArea(world, rect);
    const ReferenceGrid ground = DecodeLayer(world, rect, area);
    for (const TileKind& kind : world.description().layers[0].tiles) {
      frequencies[kind.name] += weight * static_cast<double>(std::ranges::count(
                                             ground.cells, kind.id));
    }
    for (const Object& object : area.objects) {
      const std::string& kind =
          world.description().object_kinds[object.kind].name;
      if (kind != "spawn") frequencies[kind] += 1000 * weight;
    }
  }
  return frequencies;
}

TEST(Worlds, StatisticsAreIndependentOfPosition) {
  for (const std::string preset : {"overworld", "caves", "dungeon"}) {
    const std::map<std::string, double> at_origin =
        MeasureFrequencies(preset, {0, 0});
    for (const Point corner : {Point{-128, 0}, Point{0, -128},
                               Point{-128, -128}, Point{INT32_MIN, INT32_MIN},
                               Point{INT32_MAX - 127, INT32_MAX - 127}}) {
      std::map<std::string, double> at_corner =
          MeasureFrequencies(preset, corner);
      for (const auto& [name, frequency] : at_origin) {
        EXPECT_NEAR(at_corner[name], frequency, 0.025 + (frequency * 0.2))
            << preset << " " << name << " at " << corner.x << "," << corner.y;
      }
    }
  }
}

TEST(Worlds, ObjectIdsAreIndependentOfSeed) {
  const std::string stage =
      "[[stage]]\nname = 'a'\nkind = 'scatter'\nchance = 1\nitems = [{ object "
      "= 'coin' }]";
  const std::vector<Object> objects =
      GenerateArea(MakeTestWorld(stage, 1), {0, 0, 4, 4}).objects;
  EXPECT_EQ(objects.size(), 16);
  EXPECT_EQ(GenerateArea(MakeTestWorld(stage, 2), {0, 0, 4, 4}).objects,
            objects);
}

TEST(Worlds, AddingAStageDoesNotReseedOthers) {
  const std::string stage =
      "[[stage]]\nname = 'a'\nkind = 'automaton'\nstart = 'chance(0.5)'\n";
  const Rect rect = {0, 0, 64, 64};
  EXPECT_EQ(
      GenerateStageMask(MakeTestWorld(stage), "a", rect).cells,
      GenerateStageMask(
          MakeTestWorld("[[stage]]\nname = 'b'\nkind = 'noise'\n" + stage), "a",
          rect)
          .cells);
}

TEST(Worlds, TilesOutsideBoundsAreSolidWithoutObjects) {
  for (const std::string preset : {"island", "caves", "dungeon"}) {
    Settings settings = {{"width", "70"}, {"height", "100"}};
    if (preset == "island") settings["falloff"] = "0";
    const World world = MakePresetWorld(preset, 1, settings);
    for (const Rect& outside : {Rect{70, 0, 58, 128}, Rect{0, 100, 128, 28}}) {
      EXPECT_EQ(GenerateWalkableGrid(world, outside).Count(), 0) << preset;
      EXPECT_TRUE(GenerateArea(world, outside).objects.empty()) << preset;
    }
  }
}

TEST(Worlds, LayerSupports65536Tiles) {
  std::string text = "[[layer]]\nname = 'blocks'\n";
  for (int id = 0; id < 65536; ++id)
    text += "tiles.t" + std::to_string(id) + " = { id = " + std::to_string(id) +
            " }\n";
  const World world =
      MakeTestWorld(text +
                    "[[stage]]\nname = 'a'\nkind = 'paint'\n"
                    "rules = [{ tile = 't65535', where = 'x == 1' "
                    "}, { tile = 't256', where = 'x == 2' }]");
  EXPECT_EQ(GenerateArea(world, {0, 0, 3, 1}).tiles,
            (std::vector<uint8_t>{0, 0, 0, 0, 0, 255, 255, 0, 1}));
}

}  // namespace
}  // namespace terrane
