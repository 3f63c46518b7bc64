#include "client/cpp/region.h"

#include <zstd.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/areas.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/tile_encoding.h"

namespace terrane::client {
namespace {

absl::Status MakeCorruptChunkError(const v1::Chunk& chunk,
                                   const std::string& cause) {
  return absl::DataLossError(
      Format("chunk {},{} is corrupt: {}", chunk.x(), chunk.y(), cause));
}

// `size` comes from the world's description; the frame header is untrusted.
absl::StatusOr<std::string> DecompressTiles(const v1::Chunk& chunk,
                                            size_t size) {
  const std::string& compressed = chunk.tiles();
  std::string bytes;
  if (chunk.encoding() == v1::ENCODING_NONE) {
    bytes = compressed;
  } else {
    // Creating a context costs more than decompressing a chunk.
    thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)>
        context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (context == nullptr) throw std::bad_alloc();
    bytes.resize(size);
    const size_t decompressed_size =
        ZSTD_decompressDCtx(context.get(), bytes.data(), size,
                            compressed.data(), compressed.size());
    if (ZSTD_isError(decompressed_size) != 0) {
      return MakeCorruptChunkError(
          chunk, std::string("zstd: ") + ZSTD_getErrorName(decompressed_size));
    }
    bytes.resize(decompressed_size);
  }
  if (bytes.size() == size) return bytes;
  return MakeCorruptChunkError(
      chunk, Format("it has {} bytes of tiles, not {}", bytes.size(), size));
}

void CopyTiles(const Region& from, Region& to) {
  const v1::Area intersection = IntersectAreas(from.area, to.area);
  if (intersection.width() == 0) return;
  const auto offset = [&](const v1::Area& area, int64_t row) {
    return ((row + intersection.y() - area.y()) * area.width()) +
           intersection.x() - area.x();
  };
  for (size_t layer = 0; layer < to.layers.size(); ++layer) {
    for (int64_t row = 0; row < intersection.height(); ++row) {
      std::copy_n(&from.layers[layer][offset(from.area, row)],
                  intersection.width(),
                  &to.layers[layer][offset(to.area, row)]);
    }
  }
}

}  // namespace

absl::StatusOr<Region> DecompressChunk(const v1::World& world,
                                       const v1::Chunk& chunk) {
  const size_t cells = int64_t{world.chunk_width()} * world.chunk_height();
  size_t size = 0;
  for (const v1::Layer& layer : world.layers()) {
    if (layer.bytes_per_tile() != 1 && layer.bytes_per_tile() != 2) {
      return absl::DataLossError(
          Format("layer \"{}\" has bytes_per_tile {}; it must be 1 or 2",
                 layer.name(), layer.bytes_per_tile()));
    }
    size += cells * layer.bytes_per_tile();
  }
  const absl::StatusOr<std::string> bytes = DecompressTiles(chunk, size);
  if (!bytes.ok()) return bytes.status();

  Region region = {.area = MakeArea(int64_t{chunk.x()} * world.chunk_width(),
                                    int64_t{chunk.y()} * world.chunk_height(),
                                    world.chunk_width(), world.chunk_height()),
                   .objects = {chunk.objects().begin(), chunk.objects().end()}};
  const char* next = bytes->data();
  for (const v1::Layer& layer : world.layers()) {
    ReadTiles(next, layer.bytes_per_tile(), region.layers.emplace_back(cells));
    next += cells * layer.bytes_per_tile();
  }
  return region;
}

v1::Chunk CompressChunk(const v1::World& world, const Region& region) {
  std::string bytes;
  for (int layer = 0; layer < world.layers_size(); ++layer) {
    const int bytes_per_tile = world.layers(layer).bytes_per_tile();
    size_t offset = bytes.size();
    bytes.resize(offset + (region.layers[layer].size() * bytes_per_tile));
    for (const uint16_t id : region.layers[layer]) {
      WriteTile(id, &bytes[offset], bytes_per_tile);
      offset += bytes_per_tile;
    }
  }
  // Compression cannot fail with a buffer of ZSTD_compressBound bytes.
  std::string compressed(ZSTD_compressBound(bytes.size()), '\0');
  compressed.resize(ZSTD_compress(compressed.data(), compressed.size(),
                                  bytes.data(), bytes.size(),
                                  /*compressionLevel=*/1));
  v1::Chunk chunk;
  chunk.set_x(ToChunkCoordinate(region.area.x(), world.chunk_width()));
  chunk.set_y(ToChunkCoordinate(region.area.y(), world.chunk_height()));
  chunk.set_tiles(compressed.data(), compressed.size());
  chunk.set_size(static_cast<uint32_t>(bytes.size()));
  chunk.set_encoding(v1::ENCODING_ZSTD);
  chunk.mutable_objects()->Add(region.objects.begin(), region.objects.end());
  return chunk;
}

absl::Status CheckRegionSize(const v1::Area& area) {
  if (area.width() >= 1 && area.height() >= 1 &&
      int64_t{area.width()} * area.height() <= kMaxRegionTiles) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Format("the area is {}x{} tiles; it must hold from 1 to {}", area.width(),
             area.height(), kMaxRegionTiles));
}

absl::StatusOr<Region> ReadRegion(const Client& client, const v1::WorldRef& ref,
                                  const v1::World& world, const v1::Area& area,
                                  absl::FunctionRef<void()> on_chunk,
                                  Client::Timeout timeout) {
  TERRANE_RETURN_IF_ERROR(CheckRegionSize(area));
  const int64_t tiles = int64_t{area.width()} * area.height();
  v1::GetChunksRequest request = MakeGetChunksRequest(world, area);
  *request.mutable_world() = ref;
  // Require tiles that match `world`.
  request.mutable_world()->set_fingerprint(world.fingerprint());

  Region region = {.area = area};
  region.layers.assign(world.layers_size(), std::vector<uint16_t>(tiles));
  std::map<uint64_t, v1::Object> objects;
  absl::Status status = client.GetChunks(
      request,
      [&](const v1::Chunk& chunk) {
        const absl::StatusOr<Region> decoded = DecompressChunk(world, chunk);
        if (!decoded.ok()) return decoded.status();
        CopyTiles(*decoded, region);
        for (const v1::Object& object : decoded->objects) {
          if (IntersectAreas(GetObjectArea(object), area).width() > 0)
            objects[object.id()] = object;
        }
        on_chunk();
        return absl::OkStatus();
      },
      timeout);
  if (!status.ok()) return status;
  for (auto& [id, object] : objects)
    region.objects.push_back(std::move(object));
  return region;
}

}  // namespace terrane::client
