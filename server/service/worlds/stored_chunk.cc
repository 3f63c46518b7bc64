#include "server/service/worlds/stored_chunk.h"

#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include "absl/strings/cord.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/tile_encoding.h"
#include "server/generator/graph/tile_layout.h"
#include "server/store/checksum.h"
#include "terrane/v1/chunk_messages.pb.h"

namespace terrane {
namespace {

// Equal field numbers make a chunk's wire form a prefix of its stored form.
static_assert(static_cast<int>(stored::Chunk::kChunkFieldNumber) ==
              static_cast<int>(v1::GetChunkResponse::kChunkFieldNumber));

// The payload that distinguishes RecipeUpdatedError() from other errors with
// the same code.
constexpr char kRecipeUpdatedPayload[] = "terrane/recipe_updated";

std::string GetTileWidths(const WorldDescription& description) {
  std::string widths;
  for (const Layer& layer : description.layers)
    widths += static_cast<char>(layer.bytes_per_tile);
  return widths;
}

absl::StatusOr<stored::Chunk> ParseStoredChunk(const std::string& stored_form) {
  stored::Chunk stored;
  if (stored.ParseFromString(stored_form)) return stored;
  return absl::DataLossError("a stored chunk is corrupt: it cannot be parsed");
}

// Converts the tiles of `chunk` from `old_widths` to the current layout. Layers
// added since it was stored have no edits, so they are generated.
absl::StatusOr<std::string> ConvertTileLayout(const World& world,
                                              const v1::Chunk& chunk,
                                              std::string_view old_widths) {
  const WorldDescription& description = world.description();
  Area area;
  TERRANE_RETURN_IF_ERROR(
      world.Generate(description.GetChunkRect(chunk.x(), chunk.y()), area));
  std::string tiles(area.tiles.begin(), area.tiles.end());
  const size_t cell_count = GetTilesPerChunk(description);
  const char* source = chunk.tiles().data();
  char* destination = tiles.data();
  for (size_t layer = 0; layer < old_widths.size(); ++layer) {
    const int width = description.layers[layer].bytes_per_tile;
    for (size_t cell = 0; cell < cell_count; ++cell) {
      WriteTile(ReadTile(source, old_widths[layer]), destination, width);
      source += old_widths[layer];
      destination += width;
    }
  }
  return tiles;
}

absl::StatusOr<v1::Chunk> DecompressStoredChunk(const World& world,
                                                stored::Chunk stored) {
  const std::string widths = GetTileWidths(world.description());
  const std::string& old_widths = stored.tile_widths();
  size_t bytes_per_cell = 0;
  for (size_t layer = 0; layer < old_widths.size(); ++layer) {
    if (layer == widths.size() || old_widths[layer] < 1 ||
        old_widths[layer] > widths[layer]) {
      return RecipeUpdatedError();
    }
    bytes_per_cell += old_widths[layer];
  }
  v1::Chunk chunk = std::move(*stored.mutable_chunk());
  TERRANE_RETURN_IF_ERROR(DecompressTiles(
      bytes_per_cell * GetTilesPerChunk(world.description()), chunk));
  if (old_widths != widths) {
    TERRANE_ASSIGN_OR_RETURN(*chunk.mutable_tiles(),
                             ConvertTileLayout(world, chunk, old_widths));
  }
  return chunk;
}

}  // namespace

std::string EncodeStoredChunk(const WorldDescription& description,
                              const EncodedChunk& chunk) {
  stored::Chunk suffix;
  suffix.set_tile_widths(GetTileWidths(description));
  return chunk.serialized + suffix.SerializeAsString();
}

absl::StatusOr<v1::Chunk> DecodeStoredChunk(const World& world,
                                            const std::string& stored_form) {
  TERRANE_ASSIGN_OR_RETURN(stored::Chunk stored, ParseStoredChunk(stored_form));
  return DecompressStoredChunk(world, std::move(stored));
}

absl::StatusOr<std::shared_ptr<const EncodedChunk>> TranscodeStoredChunk(
    const World& world, const std::string& stored_form, v1::Encoding encoding) {
  TERRANE_ASSIGN_OR_RETURN(stored::Chunk stored, ParseStoredChunk(stored_form));
  if (encoding == v1::ENCODING_ZSTD &&
      stored.tile_widths() == GetTileWidths(world.description())) {
    return SerializeChunk(std::move(*stored.mutable_chunk()));
  }
  TERRANE_ASSIGN_OR_RETURN(v1::Chunk chunk,
                           DecompressStoredChunk(world, std::move(stored)));
  return EncodeChunk(world.description(), std::move(chunk), encoding);
}

void AddChunkToTotals(const store::ChunkRow& chunk, store::WorldRow& world) {
  world.stored_bytes += chunk.content.size();
  world.positions_sum += store::ComputePositionChecksum(chunk.position);
}

absl::Status RecipeUpdatedError() {
  absl::Status error = absl::FailedPreconditionError(
      "the world's recipe was updated during the call; describe it again");
  error.SetPayload(kRecipeUpdatedPayload, absl::Cord());
  return error;
}

bool IsRecipeUpdatedError(const absl::Status& status) {
  return !status.ok() && status.GetPayload(kRecipeUpdatedPayload).has_value();
}

absl::Status CheckStoredBytes(uint64_t stored_bytes, uint64_t max_bytes) {
  if (stored_bytes < max_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      Format("the world is at the limit of {} MiB of edited chunks; raise "
             "--max-world-mb to allow more",
             max_bytes >> 20));
}

}  // namespace terrane
