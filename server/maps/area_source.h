#ifndef TERRANE_SERVER_MAPS_AREA_SOURCE_H_
#define TERRANE_SERVER_MAPS_AREA_SOURCE_H_

#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "server/generator/graph/world.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Fills an Area for any rectangle, as World::Generate does.
using AreaSource = std::function<absl::Status(const Rect&, Area&)>;

// Reads from the generator directly, so that bulk work does not evict entries
// from the chunk cache.
inline AreaSource MakeGeneratorAreaSource(World world,
                                          AreaSelection selection = {}) {
  return [world = std::move(world), selection = std::move(selection)](
             const Rect& rect, Area& area) -> absl::Status {
    return world.Generate(rect, area, selection);
  };
}

}  // namespace terrane

#endif  // TERRANE_SERVER_MAPS_AREA_SOURCE_H_
