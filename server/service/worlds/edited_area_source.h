#ifndef TERRANE_SERVER_SERVICE_WORLDS_EDITED_AREA_SOURCE_H_
#define TERRANE_SERVER_SERVICE_WORLDS_EDITED_AREA_SOURCE_H_

#include "server/maps/area_source.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {

// Returns a source of the areas of `world` with its edits applied. It bypasses
// the chunk cache, and blocks, so it must run on a worker.
AreaSource MakeEditedAreaSource(WorldPtr world, AreaSelection selection = {});

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_EDITED_AREA_SOURCE_H_
