#include "server/maps/render/viewport.h"

#include <algorithm>

#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane {

absl::Status Viewport::Validate() const {
  if (area.empty()) {
    return absl::InvalidArgumentError(
        Format("area is {}x{}; width and height must be at least 1", area.width,
               area.height));
  }
  TERRANE_RETURN_IF_ERROR(
      CheckRange("pixels_per_tile", pixels_per_tile, 1, kMaxPixelsPerTile));
  TERRANE_RETURN_IF_ERROR(
      CheckRange("tiles_per_pixel", tiles_per_pixel, 1, kMaxTilesPerPixel));
  if (pixels_per_tile > 1 && tiles_per_pixel > 1) {
    return absl::InvalidArgumentError(
        "only one of pixels_per_tile and tiles_per_pixel may be above 1");
  }
  if (area.width * area.height > kMaxMapTiles) {
    return absl::InvalidArgumentError(
        Format("area is {}x{} tiles; an image may cover at most {} tiles",
               area.width, area.height, kMaxMapTiles));
  }
  if (std::max(width(), height()) > kMaxMapSidePixels ||
      width() * height() > kMaxMapPixels) {
    return absl::InvalidArgumentError(
        Format("the image would be {}x{} pixels; the limit is {} per side "
               "and {} in total, so zoom out or request a smaller area",
               width(), height(), kMaxMapSidePixels, kMaxMapPixels));
  }
  return absl::OkStatus();
}

}  // namespace terrane
