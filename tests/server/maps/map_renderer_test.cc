#include "server/maps/render/map_renderer.h"

#include <spng.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace terrane {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Rgb> Render(const Viewport& viewport, Painter painter,
                        Palette colors = {}) {
  MapRenderer renderer(viewport, std::move(painter), std::move(colors));
  while (!renderer.done() && renderer.Step().ok()) {
  }
  const std::string png = renderer.ReleasePng();
  std::vector<Rgb> pixels(viewport.width() * viewport.height());
  spng_ctx* const decoder = spng_ctx_new(0);
  spng_set_png_buffer(decoder, png.data(), png.size());
  EXPECT_EQ(spng_decode_image(decoder, pixels.data(),
                              pixels.size() * sizeof(Rgb), SPNG_FMT_RGB8, 0),
            SPNG_OK);
  spng_ctx_free(decoder);
  return pixels;
}

uint8_t ComputePattern(int64_t x, int64_t y) { return (x * 7) ^ (y * 13); }

absl::Status PaintPattern(const Rect& rect, std::vector<Rgb>& colors) {
  colors.clear();
  for (int64_t y = rect.y; y < rect.bottom(); ++y) {
    for (int64_t x = rect.x; x < rect.right(); ++x)
      colors.push_back({ComputePattern(x, y), 0, 255});
  }
  return absl::OkStatus();
}

Rgb ComputeExpectedPixel(const Viewport& viewport, int64_t column,
                         int64_t row) {
  const int side = viewport.tiles_per_pixel;
  const Rect tiles = viewport.area.Intersect(
      {viewport.area.x + (column / viewport.pixels_per_tile * side),
       viewport.area.y + (row / viewport.pixels_per_tile * side), side, side});
  double sum = 0;
  for (int64_t y = tiles.y; y < tiles.bottom(); ++y) {
    for (int64_t x = tiles.x; x < tiles.right(); ++x)
      sum += ComputePattern(x, y);
  }
  return {static_cast<uint8_t>(std::lround(sum / (tiles.width * tiles.height))),
          0, 255};
}

TEST(MapRenderer, PaletteDoesNotChangePixels) {
  Palette colors(kMaxColors);
  for (size_t i = 0; i < kMaxColors; ++i)
    colors[i] = {static_cast<uint8_t>(i), 0, 255};
  const Rect area = {-7, 3, 300, 70};
  for (const Viewport& viewport :
       {Viewport{area}, Viewport{area, 3, 1}, Viewport{area, 1, 2}}) {
    EXPECT_EQ(Render(viewport, PaintPattern, colors),
              Render(viewport, PaintPattern));
  }
}

TEST(ComputePalette, DeduplicatesAndIsEmptyWithTranslucency) {
  WorldDescription world = {
      .layers = {{.tiles = {{.color = "#010203"}, {}, {.color = "#010203ff"}}}},
      .object_kinds = {{.color = "#040506"}}};
  EXPECT_THAT(ComputePalette(world),
              ElementsAre(Rgb(), Rgb{1, 2, 3}, Rgb{4, 5, 6}));
  world.object_kinds[0].color = "#04050680";
  EXPECT_THAT(ComputePalette(world), ElementsAre());
}

TEST(MapRenderer, EveryPixelIsTheMeanOfItsTilesAtAnyZoom) {
  std::mt19937 random(1);
  const auto random_below = [&](int limit) {
    return static_cast<int64_t>(random() % limit);
  };
  for (int zoom = -kMaxTilesPerPixel; zoom <= 5; ++zoom) {
    const Viewport viewport = {
        .area = {random_below(400) - 200, random_below(400) - 200,
                 1 + random_below(300), 1 + random_below(200)},
        .pixels_per_tile = std::max(zoom, 1),
        .tiles_per_pixel = std::max(-zoom, 1)};
    const std::vector<Rgb> pixels = Render(viewport, PaintPattern);
    for (int64_t i = 0; i < std::ssize(pixels); ++i) {
      ASSERT_EQ(pixels[i], ComputeExpectedPixel(viewport, i % viewport.width(),
                                                i / viewport.width()))
          << "zoom " << zoom << ", pixel " << i;
    }
  }
}

TEST(MapRenderer, PropagatesPainterError) {
  MapRenderer renderer({.area = {0, 0, 1, 1}},
                       [](const Rect&, std::vector<Rgb>&) {
                         return absl::DataLossError("unreadable");
                       });
  EXPECT_TRUE(absl::IsDataLoss(renderer.Step()));
}

TEST(MakeTilePainter, BlendsVisibleLayersBottomFirst) {
  const WorldDescription description = {
      .layers = {{.name = "ground",
                  .tiles = {{.id = 0}, {.id = 1, .color = "#c80000"}}},
                 {.name = "things",
                  .bytes_per_tile = 2,
                  .tiles = {{.id = 0},
                            {.id = 1, .color = "#0000ff"},
                            {.id = 300, .color = "#00ff0040"}}}}};
  const auto source = [](const Rect&, Area& area) {
    area.tiles = {0, 1, 1, 1, /* second layer */ 0, 0, 0, 0, 1, 0, 44, 1};
    return absl::OkStatus();
  };
  const auto render_without = [&](std::vector<std::string> layers) {
    return Render(
        {.area = {0, 0, 4, 1}},
        *MakeTilePainter(description, source, {.layers = std::move(layers)}));
  };
  const Rgb black = {0, 0, 0};
  const Rgb red = {200, 0, 0};
  const Rgb blue = {0, 0, 255};
  EXPECT_THAT(render_without({}),
              ElementsAre(black, red, blue, Rgb{150, 64, 0}));
  EXPECT_THAT(render_without({"things"}), ElementsAre(black, red, red, red));
  EXPECT_THAT(render_without({"ground"}),
              ElementsAre(black, black, blue, Rgb{0, 64, 0}));
}

TEST(MakeTilePainter, OutlinesObjectsUnlessHidden) {
  const WorldDescription description = {
      .object_kinds = {{.color = "#ffffff"}, {}}};
  const auto source = [](const Rect&, Area& area) {
    area.objects = {{.kind = 0, .rect = {-2, -1, 5, 3}},
                    {.kind = 1, .rect = {3, 0, 1, 1}}};
    return absl::OkStatus();
  };
  const auto draw = [&](bool objects) {
    std::string text;
    for (const Rgb pixel :
         Render({.area = {0, 0, 4, 3}},
                *MakeTilePainter(description, source, {.objects = !objects}))) {
      text += pixel == Rgb() ? '.' : '#';
    }
    return text;
  };
  EXPECT_EQ(draw(true), "..#.###.....");
  EXPECT_EQ(draw(false), "............");
}

TEST(Viewport, ErrorNamesTheExceededLimit) {
  const auto validate = [](const Viewport& viewport) {
    return viewport.Validate().ToString();
  };
  EXPECT_EQ(validate({{0, 0, 8400, 2400}}), "OK");
  EXPECT_EQ(validate({{0, 0, 16384, 16384}, 1, 16}), "OK");
  EXPECT_THAT(validate({{0, 0, 5, 0}}), HasSubstr("at least 1"));
  EXPECT_THAT(validate({{0, 0, 5, 5}, 65}), HasSubstr("pixels_per_tile is 65"));
  EXPECT_THAT(validate({{0, 0, 5, 5}, 1, -1}),
              HasSubstr("tiles_per_pixel is -1"));
  EXPECT_THAT(validate({{0, 0, 5, 5}, 2, 2}), HasSubstr("only one"));
  EXPECT_THAT(validate({{0, 0, INT32_MAX, INT32_MAX}, 64}),
              HasSubstr("may cover"));
  EXPECT_THAT(validate({{0, 0, 8192, 8192}}), HasSubstr("8192x8192 pixels"));
  EXPECT_THAT(validate({{0, 0, 16385, 1}}), HasSubstr("16384 per side"));
}

}  // namespace
}  // namespace terrane
