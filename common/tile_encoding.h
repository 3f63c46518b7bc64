#ifndef TERRANE_COMMON_TILE_ENCODING_H_
#define TERRANE_COMMON_TILE_ENCODING_H_

#include <cstddef>
#include <cstdint>
#include <span>

// The encoding of uncompressed tiles, shared by the generator, the server and
// the C++ client: layers in order, each row-major, with little-endian tile ids
// of 1 or 2 bytes.

namespace terrane {

inline uint16_t ReadTile(const void* source, int bytes_per_tile) {
  const auto* bytes = static_cast<const uint8_t*>(source);
  return bytes_per_tile == 1 ? bytes[0] : bytes[0] | (bytes[1] << 8);
}

inline void WriteTile(uint16_t tile, void* destination, int bytes_per_tile) {
  auto* bytes = static_cast<uint8_t*>(destination);
  bytes[0] = static_cast<uint8_t>(tile);
  if (bytes_per_tile == 2) bytes[1] = static_cast<uint8_t>(tile >> 8);
}

// Decodes one layer of `tiles.size()` tiles.
inline void ReadTiles(const void* source, int bytes_per_tile,
                      std::span<uint16_t> tiles) {
  const auto* bytes = static_cast<const uint8_t*>(source);
  // Each loop has a constant stride, so the compiler vectorizes it.
  if (bytes_per_tile == 1) {
    for (size_t i = 0; i < tiles.size(); ++i) tiles[i] = ReadTile(bytes + i, 1);
  } else {
    for (size_t i = 0; i < tiles.size(); ++i)
      tiles[i] = ReadTile(bytes + (2 * i), 2);
  }
}

}  // namespace terrane

#endif  // TERRANE_COMMON_TILE_ENCODING_H_
