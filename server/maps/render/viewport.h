#ifndef TERRANE_SERVER_MAPS_RENDER_VIEWPORT_H_
#define TERRANE_SERVER_MAPS_RENDER_VIEWPORT_H_

#include <cstdint>

#include "absl/status/status.h"
#include "server/generator/grid/rect.h"

namespace terrane {

inline constexpr int kMaxPixelsPerTile = 64;
inline constexpr int kMaxTilesPerPixel = 16;
inline constexpr int64_t kMaxMapTiles = int64_t{1} << 28;
inline constexpr int64_t kMaxMapPixels = int64_t{1} << 25;
inline constexpr int64_t kMaxMapSidePixels = 16384;

// The area and the scale of a map image.
struct Viewport {
  Rect area;
  int pixels_per_tile = 1;
  int tiles_per_pixel = 1;

  // The image size in pixels.
  int64_t width() const { return ToPixels(area.width); }
  int64_t height() const { return ToPixels(area.height); }

  // Returns INVALID_ARGUMENT if a field or the image size is out of range.
  absl::Status Validate() const;

 private:
  int64_t ToPixels(int64_t tiles) const {
    return CeilDiv(tiles, tiles_per_pixel) * pixels_per_tile;
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_RENDER_VIEWPORT_H_
