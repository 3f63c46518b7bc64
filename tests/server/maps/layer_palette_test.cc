#include "server/maps/render/layer_palette.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "tests/support/simd_targets.h"

namespace terrane {
namespace {

TEST(LayerPalette, PaintsOpaqueTilesAndSkipsTransparentOnes) {
  ForEachSimdTarget([] {
    std::mt19937 random(1);
    const auto byte = [&] { return static_cast<uint8_t>(random()); };
    for (const size_t painted_ids : {1, 17, 256}) {
      std::vector<Rgba> colors_by_id(256);
      for (size_t id = 0; id < painted_ids; ++id) {
        if (id % 3 != 1)
          colors_by_id[id] = {{byte(), byte(), byte()}, UINT8_MAX};
      }
      std::vector<uint8_t> tiles;
      std::vector<Rgb> colors;
      std::vector<Rgb> expected;
      for (int i = 0; i < 4001; ++i) {
        const Rgba& tile_color = colors_by_id[tiles.emplace_back(byte())];
        colors.push_back({byte(), byte(), byte()});
        expected.push_back(tile_color.alpha == 0 ? colors.back()
                                                 : tile_color.rgb);
      }
      EXPECT_EQ(LayerPalette(1, colors_by_id).Paint(tiles.data(), colors),
                tiles.data() + tiles.size());
      EXPECT_TRUE(colors == expected) << painted_ids << " ids";
    }
  });
}

}  // namespace
}  // namespace terrane
