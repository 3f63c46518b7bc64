#ifndef TERRANE_SERVER_MAPS_RENDER_PAINTERS_H_
#define TERRANE_SERVER_MAPS_RENDER_PAINTERS_H_

#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/color.h"
#include "server/generator/graph/world.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"
#include "server/maps/area_source.h"
#include "server/maps/render/color_index.h"

namespace terrane {

// Fills `colors` with the row-major colors of the tiles of a rectangle.
using Painter =
    absl::AnyInvocable<absl::Status(const Rect&, std::vector<Rgb>& colors)>;

// The content to omit from an image.
struct HiddenContent {
  bool objects = false;
  std::vector<std::string> layers;
};

// Composites the layers over black, bottom first. Objects are drawn on top as
// outlines, so that the tiles inside large ones stay visible. Fails if `hidden`
// names an unknown layer.
absl::StatusOr<Painter> MakeTilePainter(const WorldDescription& description,
                                        AreaSource source,
                                        const HiddenContent& hidden);

// Returns the palette of the painters that MakeTilePainter() creates.
Palette ComputePalette(const WorldDescription& description);

// Paints the output of `stage` in grayscale.
Painter MakeStagePainter(World world, std::string stage);

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_RENDER_PAINTERS_H_
