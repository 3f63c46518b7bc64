#include "server/service/edits/mutable_chunk.h"

#include <algorithm>
#include <utility>

#include "common/tile_encoding.h"
#include "server/generator/graph/tile_layout.h"

namespace terrane {
namespace {

// Returns the index at which the object with `id` is, or would be inserted.
int FindObjectIndex(const v1::Chunk& chunk, uint64_t id) {
  const auto& objects = chunk.objects();
  const auto precedes_id = [&](const v1::Object& object) {
    return object.id() < id;
  };
  return static_cast<int>(std::ranges::partition_point(objects, precedes_id) -
                          objects.begin());
}

}  // namespace

const v1::Object* FindObject(const v1::Chunk& chunk, uint64_t id) {
  const int index = FindObjectIndex(chunk, id);
  return index < chunk.objects_size() && chunk.objects(index).id() == id
             ? &chunk.objects(index)
             : nullptr;
}

MutableChunk::MutableChunk(const WorldDescription& description, v1::Chunk chunk)
    : description_(&description),
      rect_(description.GetChunkRect(chunk.x(), chunk.y())),
      chunk_(std::move(chunk)),
      base_revision_(chunk_.revision()) {
  for (const v1::Object& object : chunk_.objects())
    object_bytes_ += object.ByteSizeLong();
}

size_t MutableChunk::GetCost() const {
  constexpr size_t kHeaderBytes = 256;
  return kHeaderBytes + chunk_.tiles().size() + object_bytes_ +
         (chunk_.objects_size() * kCostPerObject);
}

uint16_t MutableChunk::GetTile(size_t layer, Point tile) const {
  return ReadTile(
      &chunk_.tiles()[GetTileOffset(*description_, rect_, layer, tile)],
      description_->layers[layer].bytes_per_tile);
}

void MutableChunk::SetTile(size_t layer, Point tile, uint16_t id,
                           uint64_t revision) {
  chunk_.set_revision(revision);
  WriteTile(id,
            chunk_.mutable_tiles()->data() +
                GetTileOffset(*description_, rect_, layer, tile),
            description_->layers[layer].bytes_per_tile);
  v1::TileChange& change = *patch_.add_tiles();
  change.set_layer(static_cast<uint32_t>(layer));
  change.set_x(static_cast<int32_t>(tile.x));
  change.set_y(static_cast<int32_t>(tile.y));
  change.set_tile(id);
}

void MutableChunk::SetObject(uint64_t id, const v1::Object* object,
                             uint64_t revision) {
  chunk_.set_revision(revision);
  touched_objects_.insert(id);
  auto& objects = *chunk_.mutable_objects();
  const int index = FindObjectIndex(chunk_, id);
  if (const v1::Object* old = FindObject(chunk_, id)) {
    object_bytes_ -= old->ByteSizeLong();
    objects.DeleteSubrange(index, 1);
  }
  if (object == nullptr) return;
  object_bytes_ += object->ByteSizeLong();
  *objects.Add() = *object;
  std::rotate(objects.pointer_begin() + index, objects.pointer_end() - 1,
              objects.pointer_end());
}

MutableChunk::Result MutableChunk::Finish() && {
  // A subscriber queues no larger patch; it gets the whole chunk instead.
  constexpr size_t kMaxPatchBytes = size_t{16} << 10;
  size_t patch_object_bytes = 0;
  for (const uint64_t id : touched_objects_) {
    const v1::Object* object = FindObject(chunk_, id);
    if (object == nullptr) {
      patch_.add_removed_objects(id);
      continue;
    }
    *patch_.add_objects() = *object;
    patch_object_bytes += object->ByteSizeLong();
    if (patch_object_bytes >= kMaxPatchBytes) break;  // The patch is discarded.
  }
  patch_.set_x(chunk_.x());
  patch_.set_y(chunk_.y());
  patch_.set_revision(chunk_.revision());
  Result result = {.change = {.chunk = {chunk_.x(), chunk_.y()},
                              .previous_revision = base_revision_,
                              .revision = chunk_.revision()}};
  result.chunk =
      EncodeChunk(*description_, std::move(chunk_), v1::ENCODING_ZSTD);
  patch_.set_hash(result.chunk->hash);
  if (patch_.ByteSizeLong() <
      std::min(result.chunk->serialized.size(), kMaxPatchBytes))
    result.change.patch = patch_.SerializeAsString();
  return result;
}

}  // namespace terrane
