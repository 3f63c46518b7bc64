#ifndef TERRANE_SERVER_SERVICE_EDITS_MUTABLE_CHUNK_H_
#define TERRANE_SERVER_SERVICE_EDITS_MUTABLE_CHUNK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <set>

#include "server/chunks/encoded_chunk.h"
#include "server/generator/graph/world_description.h"
#include "server/service/worlds/subscriber_registry.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane {

// Returns the object of `chunk` with `id`, or null.
const v1::Object* FindObject(const v1::Chunk& chunk, uint64_t id);

// A decompressed chunk under modification, and the patch that records its
// changes.
class MutableChunk {
 public:
  // The costs of one element beyond its serialized size; see GetCost().
  static constexpr size_t kCostPerObject = 128;
  static constexpr size_t kCostPerTileChange = 16;

  // `chunk` must have ENCODING_NONE. `description` must outlive this object.
  MutableChunk(const WorldDescription& description, v1::Chunk chunk);

  const Rect& rect() const { return rect_; }
  const v1::Chunk& chunk() const { return chunk_; }
  bool is_modified() const { return chunk_.revision() != base_revision_; }
  // The serialized size of the chunk's objects.
  size_t object_bytes() const { return object_bytes_; }
  // Approximates the memory and the time of decoding and encoding the chunk, in
  // bytes. It is at least the stored size.
  size_t GetCost() const;

  uint16_t GetTile(size_t layer, Point tile) const;

  // `revision` is the revision of the edit that makes the change.
  void SetTile(size_t layer, Point tile, uint16_t id, uint64_t revision);
  // A null `object` removes the object with `id`.
  void SetObject(uint64_t id, const v1::Object* object, uint64_t revision);

  struct Result {
    std::shared_ptr<const EncodedChunk> chunk;  // With ENCODING_ZSTD.
    ChunkChange change;
  };
  Result Finish() &&;

 private:
  const WorldDescription* description_;
  Rect rect_;
  v1::Chunk chunk_;
  uint64_t base_revision_;
  size_t object_bytes_ = 0;
  v1::Patch patch_;
  std::set<uint64_t> touched_objects_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_MUTABLE_CHUNK_H_
