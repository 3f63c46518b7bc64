#include "server/chunks/compressor.h"

#include <gtest/gtest.h>
#include <zstd.h>

#include <cstddef>
#include <random>
#include <string>

#include "server/generator/graph/tile_layout.h"
#include "server/recipes/presets.h"
#include "tests/support/simd_targets.h"

namespace terrane {
namespace {

// Each byte repeats the byte `distance` earlier, except for 1 in `period`
// random bytes.
std::string MakeRepetitiveLayer(size_t size, size_t distance, size_t period,
                                std::mt19937& random) {
  std::string layer(size, '\0');
  for (size_t i = 0; i < size; ++i) {
    if (random() % period == 0) {
      layer[i] = static_cast<char>(random());
    } else if (i >= distance) {
      layer[i] = layer[i - distance];
    }
  }
  return layer;
}

TEST(CompressorTest, RandomLayersRoundTrip) {
  ForEachSimdTarget([] {
    std::mt19937 random(1);
    Compressor compressor;
    for (int round = 0; round < 400; ++round) {
      WorldDescription world = {.chunk_height = 1 + (round % kChunkSize)};
      world.layers.resize(1 + (random() % 5));
      std::string tiles;
      for (Layer& layer : world.layers) {
        const size_t bytes = 1 + (random() % 2);
        layer.bytes_per_tile = static_cast<int>(bytes);
        const size_t distance = random() % 2 == 0 ? bytes : bytes * kChunkSize;
        const size_t period = size_t{1} << (random() % 16);
        tiles += MakeRepetitiveLayer(GetTilesPerChunk(world) * bytes, distance,
                                     period, random);
      }
      ASSERT_TRUE(Decompress(compressor.Compress(world, tiles), tiles.size()) ==
                  tiles)
          << "round " << round;
    }
  });
}

TEST(CompressorTest, LargestChunkRoundTripsAtAnyRunLength) {
  WorldDescription world;
  world.layers.assign(16, {.bytes_per_tile = 2});
  Compressor compressor;
  for (const size_t run : {1, 6, 7, 8, 1 << 20}) {
    std::string tiles(GetTilesPerChunk(world) * 2 * world.layers.size(), '\0');
    for (size_t i = 0; i < tiles.size(); ++i)
      tiles[i] = static_cast<char>((i % 2) + (i / run % 101));
    EXPECT_TRUE(Decompress(compressor.Compress(world, tiles), tiles.size()) ==
                tiles)
        << "runs of " << run;
  }
}

TEST(CompressorTest, CompressesTerrainBetterThanGenericZstd) {
  Compressor compressor;
  for (const char* preset : {"caves", "dungeon", "overworld", "sandbox"}) {
    const World world =
        *FindPreset(preset)->MakeWorld(1, {}, MakePlanCache(1 << 20));
    size_t specialized_bytes = 0;
    size_t generic_bytes = 0;
    Area area;
    for (int i = 0; i < 100; ++i) {
      world.Generate(world.description().GetChunkRect(i * 7, i % 4), area);
      const std::string tiles(area.tiles.begin(), area.tiles.end());
      std::string frame(ZSTD_compressBound(tiles.size()), '\0');
      generic_bytes += ZSTD_compress(frame.data(), frame.size(), tiles.data(),
                                     tiles.size(), 1);
      specialized_bytes +=
          compressor.Compress(world.description(), tiles).size();
    }
    EXPECT_LT(specialized_bytes, generic_bytes) << preset;
  }
}

}  // namespace
}  // namespace terrane
