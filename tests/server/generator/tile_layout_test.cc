#include "server/generator/graph/tile_layout.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

namespace terrane {
namespace {

TEST(TileLayout, StoresLayersInOrderRowMajorAndLittleEndian) {
  const WorldDescription description = {
      .layers = {{.bytes_per_tile = 1}, {.bytes_per_tile = 2}}};
  const Rect rect = {-1, 5, 2, 2};
  std::vector<uint8_t> tiles(GetTileDataSize(description, rect));
  const LayerView bottom(description, rect, 0, tiles.data());
  const LayerView top(description, rect, 1, tiles.data());
  bottom.SetTile({0, 5}, 7);
  top.SetTile({-1, 6}, 0x0102);

  EXPECT_EQ(tiles, (std::vector<uint8_t>{0, 7, 0, 0, 0, 0, 0, 0, 2, 1, 0, 0}));
  EXPECT_EQ(top.GetTile({-1, 6}), 0x0102);
  EXPECT_EQ(top.bytes_per_row(), 4);
  EXPECT_EQ(top.bytes().size(), 8);
  EXPECT_EQ(GetTileOffset(description, rect, 1, {-1, 6}), 8);
}

}  // namespace
}  // namespace terrane
