#ifndef TERRANE_SERVER_SERVICE_WORLDS_STORED_CHUNK_H_
#define TERRANE_SERVER_SERVICE_WORLDS_STORED_CHUNK_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/chunks/encoded_chunk.h"
#include "server/generator/graph/world.h"
#include "server/store/store.h"
#include "stored.pb.h"
#include "terrane/v1/chunk.pb.h"

// Conversions to and from the stored form of a chunk.
namespace terrane {

// `chunk` must have ENCODING_ZSTD.
std::string EncodeStoredChunk(const WorldDescription& description,
                              const EncodedChunk& chunk);

// Returns the chunk with ENCODING_NONE, in the current layout of `world`, which
// may have more layers and wider tiles than when the chunk was stored.
absl::StatusOr<v1::Chunk> DecodeStoredChunk(const World& world,
                                            const std::string& stored_form);

// Like DecodeStoredChunk(), but returns the wire form with `encoding`.
absl::StatusOr<std::shared_ptr<const EncodedChunk>> TranscodeStoredChunk(
    const World& world, const std::string& stored_form, v1::Encoding encoding);

// Adds `chunk`, which is stored for the first time, to the totals in `world`.
void AddChunkToTotals(const store::ChunkRow& chunk, store::WorldRow& world);

// Returns FAILED_PRECONDITION, for a call that started before an UpdateWorld
// and reads a chunk that was edited after it.
absl::Status RecipeUpdatedError();
bool IsRecipeUpdatedError(const absl::Status& status);

// Returns RESOURCE_EXHAUSTED if a world's `stored_bytes` has reached
// `max_bytes`.
absl::Status CheckStoredBytes(uint64_t stored_bytes, uint64_t max_bytes);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_STORED_CHUNK_H_
