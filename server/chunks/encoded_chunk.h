#ifndef TERRANE_SERVER_CHUNKS_ENCODED_CHUNK_H_
#define TERRANE_SERVER_CHUNKS_ENCODED_CHUNK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/generator/graph/world.h"
#include "server/generator/graph/world_description.h"
#include "server/generator/grid/rect.h"
#include "terrane/v1/chunk.pb.h"

namespace terrane {

// A chunk in wire format, serialized once and sent to any number of clients.
struct EncodedChunk {
  // A serialized GetChunkResponse. A concatenation of these is a serialized
  // GetChunksResponse.
  std::string serialized;
  uint64_t hash = 0;
  uint64_t revision = 0;
  uint32_t uncompressed_size = 0;

  size_t bytes() const { return sizeof(*this) + serialized.capacity(); }
};

// Like `chunk.serialized` without tiles and objects, for a client that already
// has them.
std::string SerializeWithoutContent(Point position, const EncodedChunk& chunk);

void WriteObjectProto(const WorldDescription& description, const Object& object,
                      v1::Object& out);

// `position` is in chunk coordinates, and `area` covers that chunk's rectangle.
std::shared_ptr<const EncodedChunk> EncodeChunk(
    const WorldDescription& description, Point position, const Area& area,
    v1::Encoding encoding);

absl::StatusOr<std::shared_ptr<const EncodedChunk>> GenerateChunk(
    const World& world, Point position, v1::Encoding encoding);

// `chunk` must have ENCODING_NONE. Its size and hash are recomputed.
std::shared_ptr<const EncodedChunk> EncodeChunk(
    const WorldDescription& description, v1::Chunk chunk,
    v1::Encoding encoding);

// Serializes `chunk` unchanged. All of its fields must be set.
std::shared_ptr<const EncodedChunk> SerializeChunk(v1::Chunk chunk);

// Converts `chunk` to ENCODING_NONE. Returns DATA_LOSS unless its tiles then
// have `size` bytes.
absl::Status DecompressTiles(size_t size, v1::Chunk& chunk);

// The result has ENCODING_NONE. Returns DATA_LOSS unless its tiles have the
// size of a chunk of `description`.
absl::StatusOr<v1::Chunk> DecodeChunk(const WorldDescription& description,
                                      const EncodedChunk& encoded);

}  // namespace terrane

#endif  // TERRANE_SERVER_CHUNKS_ENCODED_CHUNK_H_
