#ifndef TERRANE_CLIENT_TOOLS_EXPORT_TMX_LAYER_DATA_H_
#define TERRANE_CLIENT_TOOLS_EXPORT_TMX_LAYER_DATA_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"

namespace terrane::client {

// Encodes a layer as TMX data: each tile's element of `global_ids` as a
// little-endian uint32, compressed with zlib, in base64. `on_tiles` reports
// progress, as an increment in tiles.
std::string EncodeLayerData(std::span<const uint16_t> tiles,
                            std::span<const uint32_t> global_ids,
                            absl::FunctionRef<void(int64_t)> on_tiles);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_EXPORT_TMX_LAYER_DATA_H_
