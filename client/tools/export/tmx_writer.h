#ifndef TERRANE_CLIENT_TOOLS_EXPORT_TMX_WRITER_H_
#define TERRANE_CLIENT_TOOLS_EXPORT_TMX_WRITER_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "client/cpp/region.h"
#include "client/tools/export/tileset.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Returns a TMX map of `region`, with its top left tile at 0,0. The caller must
// save the tileset's image beside the map as `image_name`. `on_tiles` reports
// progress, as an increment in tiles over all layers.
std::string WriteTmx(const v1::World& world, const Region& region,
                     const Tileset& tileset, const std::string& image_name,
                     absl::FunctionRef<void(int64_t)> on_tiles);

// Whether `map`, as WriteTmx() or Tiled wrote it, has the tiles of `tileset` at
// the same positions and size in its image.
bool HasSameTilesetLayout(const std::string& map, const v1::World& world,
                          const Tileset& tileset);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_EXPORT_TMX_WRITER_H_
