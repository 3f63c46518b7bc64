#ifndef TERRANE_SERVER_CHUNKS_CHUNK_BATCH_H_
#define TERRANE_SERVER_CHUNKS_CHUNK_BATCH_H_

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "server/chunks/encoded_chunk.h"
#include "server/generator/graph/world.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Horizontally adjacent chunks, generated in one call so that they share
// margins.
class ChunkBatch {
 public:
  // A larger batch saves little time and needs more scratch memory.
  static constexpr int64_t kMaxChunks = 4;

  explicit ChunkBatch(const World& world) : world_(world) {}

  // Replaces the batch with `count` chunks, from `first` rightward. If a
  // later chunk exceeds the work budget, the batch holds only `first`.
  absl::Status Generate(Point first, int64_t count) {
    chunks_ = {};
    absl::Status status =
        world_.GenerateRow(world_.description().GetChunkRect(first.x, first.y),
                           std::span(areas_).first(count));
    if (absl::IsResourceExhausted(status) && count > 1)
      return Generate(first, 1);
    if (status.ok()) chunks_ = {first.x, first.y, count, 1};
    return status;
  }

  bool Contains(Point chunk) const { return chunks_.Contains(chunk); }
  std::shared_ptr<const EncodedChunk> Encode(Point chunk,
                                             v1::Encoding encoding) const {
    return EncodeChunk(world_.description(), chunk,
                       areas_[chunks_.ToIndex(chunk)], encoding);
  }

 private:
  const World& world_;
  Rect chunks_;
  std::array<Area, kMaxChunks> areas_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_CHUNKS_CHUNK_BATCH_H_
