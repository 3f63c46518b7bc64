#include "server/chunks/encoded_chunk.h"

#include <xxhash.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/chunks/compressor.h"
#include "server/generator/graph/tile_layout.h"
#include "terrane/v1/chunk_messages.pb.h"

namespace terrane {
namespace {

static_assert(static_cast<int>(v1::GetChunkResponse::kChunkFieldNumber) ==
              static_cast<int>(v1::GetChunksResponse::kChunksFieldNumber));

uint64_t HashContent(std::string_view tiles, const v1::Chunk& chunk) {
  uint64_t hash = XXH3_64bits(tiles.data(), tiles.size());
  for (const v1::Object& object : chunk.objects()) {
    const int64_t fields[] = {static_cast<int64_t>(object.id()), object.x(),
                              object.y(), object.width(), object.height()};
    hash = XXH3_64bits_withSeed(fields, sizeof(fields), hash);
    hash =
        XXH3_64bits_withSeed(object.kind().data(), object.kind().size(), hash);
    if (object.revision() == 0) continue;
    hash = XXH3_64bits_withSeed(object.data().data(), object.data().size(),
                                hash + object.revision());
  }
  return std::max<uint64_t>(hash, 1);  // A known_hash of 0 means none.
}

std::shared_ptr<const EncodedChunk> SerializeResponse(
    const v1::GetChunkResponse& response) {
  const v1::Chunk& chunk = response.chunk();
  return std::make_shared<const EncodedChunk>(
      EncodedChunk{.serialized = response.SerializeAsString(),
                   .hash = chunk.hash(),
                   .revision = chunk.revision(),
                   .uncompressed_size = chunk.size()});
}

// Sets the tiles, size, encoding and hash of `chunk`, whose other fields must
// already be set.
void SetTiles(const WorldDescription& description, std::string_view tiles,
              v1::Encoding encoding, v1::Chunk& chunk) {
  thread_local Compressor compressor;
  chunk.set_size(static_cast<uint32_t>(tiles.size()));
  chunk.set_encoding(encoding);
  chunk.set_hash(HashContent(tiles, chunk));
  chunk.mutable_tiles()->assign(encoding == v1::ENCODING_NONE
                                    ? tiles
                                    : compressor.Compress(description, tiles));
}

}  // namespace

std::string SerializeWithoutContent(Point position, const EncodedChunk& chunk) {
  v1::GetChunkResponse response;
  v1::Chunk& unchanged = *response.mutable_chunk();
  unchanged.set_x(static_cast<int32_t>(position.x));
  unchanged.set_y(static_cast<int32_t>(position.y));
  unchanged.set_size(chunk.uncompressed_size);
  unchanged.set_hash(chunk.hash);
  unchanged.set_revision(chunk.revision);
  return response.SerializeAsString();
}

void WriteObjectProto(const WorldDescription& description, const Object& object,
                      v1::Object& out) {
  // Clip to int32, the range of the protobuf fields.
  const Rect rect = object.rect.Intersect(kAllTiles);
  out.set_id(object.id);
  out.set_kind(description.object_kinds[object.kind].name);
  out.set_x(static_cast<int32_t>(rect.x));
  out.set_y(static_cast<int32_t>(rect.y));
  out.set_width(static_cast<int32_t>(rect.width));
  out.set_height(static_cast<int32_t>(rect.height));
}

std::shared_ptr<const EncodedChunk> EncodeChunk(
    const WorldDescription& description, Point position, const Area& area,
    v1::Encoding encoding) {
  // Reuse the message's buffers between calls.
  thread_local v1::GetChunkResponse response;
  v1::Chunk& chunk = *response.mutable_chunk();
  chunk.Clear();
  chunk.set_x(static_cast<int32_t>(position.x));
  chunk.set_y(static_cast<int32_t>(position.y));
  for (const Object& object : area.objects)
    WriteObjectProto(description, object, *chunk.add_objects());
  SetTiles(
      description,
      {reinterpret_cast<const char*>(area.tiles.data()), area.tiles.size()},
      encoding, chunk);
  return SerializeResponse(response);
}

absl::StatusOr<std::shared_ptr<const EncodedChunk>> GenerateChunk(
    const World& world, Point position, v1::Encoding encoding) {
  thread_local Area area;
  const WorldDescription& description = world.description();
  TERRANE_RETURN_IF_ERROR(
      world.Generate(description.GetChunkRect(position.x, position.y), area));
  return EncodeChunk(description, position, area, encoding);
}

std::shared_ptr<const EncodedChunk> EncodeChunk(
    const WorldDescription& description, v1::Chunk chunk,
    v1::Encoding encoding) {
  const std::string tiles = std::move(*chunk.mutable_tiles());
  SetTiles(description, tiles, encoding, chunk);
  return SerializeChunk(std::move(chunk));
}

std::shared_ptr<const EncodedChunk> SerializeChunk(v1::Chunk chunk) {
  v1::GetChunkResponse response;
  *response.mutable_chunk() = std::move(chunk);
  return SerializeResponse(response);
}

absl::Status DecompressTiles(size_t size, v1::Chunk& chunk) {
  if (chunk.encoding() != v1::ENCODING_NONE) {
    chunk.set_tiles(Decompress(chunk.tiles(), size));
    chunk.set_encoding(v1::ENCODING_NONE);
  }
  if (chunk.tiles().size() == size) return absl::OkStatus();
  return absl::DataLossError(
      Format("the tiles of chunk {},{} are corrupt: they do not "
             "decompress to {} bytes",
             chunk.x(), chunk.y(), size));
}

absl::StatusOr<v1::Chunk> DecodeChunk(const WorldDescription& description,
                                      const EncodedChunk& encoded) {
  v1::GetChunkResponse response;
  if (!response.ParseFromString(encoded.serialized))
    return absl::InternalError("cannot parse a serialized chunk");
  TERRANE_RETURN_IF_ERROR(DecompressTiles(
      GetTileDataSize(description, description.GetChunkRect(0, 0)),
      *response.mutable_chunk()));
  return std::move(*response.mutable_chunk());
}

}  // namespace terrane
