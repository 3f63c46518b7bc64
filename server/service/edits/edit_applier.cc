#include "server/service/edits/edit_applier.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/generator/grid/hash.h"
#include "server/service/limits.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/saved_world.h"

namespace terrane {
namespace {

std::string FormatTile(const Layer& layer, uint32_t id) {
  const auto tile = std::ranges::find(layer.tiles, id, &TileKind::id);
  return Format("{} ({})", id,
                tile == layer.tiles.end() ? "unknown tile" : tile->name);
}

const v1::Object* GetIfOverlapping(const MutableChunk& chunk,
                                   const std::optional<v1::Object>& object) {
  return object && ToRect(*object).Overlaps(chunk.rect()) ? &*object : nullptr;
}

}  // namespace

EditApplier::EditApplier(const ResolvedWorld& world, const ValidatedEdit& edit,
                         uint64_t revision)
    : world_(world), edit_(edit), revision_(revision), chunks_(edit.chunks) {
  response_.set_revision(revision);
}

absl::Status EditApplier::ResolveObjects(ChunkGetter get_chunk) {
  TERRANE_ASSIGN_OR_RETURN(auto originals, ReadOriginalObjects(get_chunk));
  for (size_t i = 0; i < originals.size(); ++i) {
    TERRANE_RETURN_IF_ERROR(
        ResolveObject(edit_.objects[i], std::move(originals[i])));
  }
  tiles_by_chunk_.resize(chunks_.size());
  for (const ValidatedEdit::Tile& tile : edit_.tiles) {
    const auto chunk =
        std::ranges::find(chunks_, world_.GetContainingChunk(tile.position));
    tiles_by_chunk_[chunk - chunks_.begin()].push_back(&tile);
  }
  return absl::OkStatus();
}

size_t EditApplier::ComputeAddedCost() const {
  size_t cost = edit_.tiles.size() * MutableChunk::kCostPerTileChange;
  for (const auto& [id, object] : objects_) {
    if (!object) continue;
    const Rect chunks = world_.GetOverlappingChunks(ToRect(*object))
                            .Intersect(world_.chunk_bounds());
    cost += static_cast<size_t>(chunks.width * chunks.height) *
            (object->ByteSizeLong() + MutableChunk::kCostPerObject);
  }
  return cost;
}

absl::Status EditApplier::CheckChunk(size_t index,
                                     const MutableChunk& chunk) const {
  for (const ValidatedEdit::Tile* tile : tiles_by_chunk_[index]) {
    if (!tile->expected_id) continue;
    const uint16_t actual_id = chunk.GetTile(tile->layer, tile->position);
    if (*tile->expected_id == actual_id) continue;
    const Layer& layer = world_.description().layers[tile->layer];
    return absl::AbortedError(Format(
        "the tile at {},{} of \"{}\" is {}, not the expected {}",
        tile->position.x, tile->position.y, layer.name,
        FormatTile(layer, actual_id), FormatTile(layer, *tile->expected_id)));
  }
  return CheckObjectBytes(chunk);
}

void EditApplier::ApplyToChunk(size_t index, MutableChunk& chunk) const {
  for (const ValidatedEdit::Tile* tile : tiles_by_chunk_[index])
    chunk.SetTile(tile->layer, tile->position, tile->id, revision_);
  for (const auto& [id, object] : objects_) {
    const v1::Object* overlapping = GetIfOverlapping(chunk, object);
    if (overlapping != nullptr || FindObject(chunk.chunk(), id) != nullptr)
      chunk.SetObject(id, overlapping, revision_);
  }
}

// The result is parallel to `edit_.objects`. Each chunk is read once.
absl::StatusOr<std::vector<std::optional<v1::Object>>>
EditApplier::ReadOriginalObjects(ChunkGetter get_chunk) const {
  std::vector<std::optional<v1::Object>> originals(edit_.objects.size());
  for (const auto& [position, indexes] :
       GroupExistingObjectsByChunk(world_, edit_)) {
    TERRANE_ASSIGN_OR_RETURN(const MutableChunk* const chunk,
                             get_chunk(position));
    for (const size_t index : indexes) {
      if (const auto* object =
              FindObject(chunk->chunk(), edit_.objects[index].id()))
        originals[index] = *object;
    }
  }
  return originals;
}

absl::Status EditApplier::CheckOriginalObject(
    const v1::ObjectEdit& edit,
    const std::optional<v1::Object>& original) const {
  const auto pending = objects_.find(edit.id());
  if (!original || (pending != objects_.end() && !pending->second)) {
    return {edit.has_expect() ? absl::StatusCode::kAborted
                              : absl::StatusCode::kNotFound,
            Format("there is no object {} at {},{}", edit.id(), edit.at().x(),
                   edit.at().y())};
  }
  if (!edit.has_expect() || edit.expect() == original->revision())
    return absl::OkStatus();
  return absl::AbortedError(
      Format("object {} is at revision {}, not the expected {}", edit.id(),
             original->revision(), edit.expect()));
}

absl::Status EditApplier::ResolveObject(const v1::ObjectEdit& edit,
                                        std::optional<v1::Object> original) {
  uint64_t id = edit.id();
  if (id == 0) {
    id = GenerateObjectId();
    response_.add_added_objects(id);
    objects_[id].emplace().set_id(id);
  } else {
    TERRANE_RETURN_IF_ERROR(CheckOriginalObject(edit, original));
    TERRANE_RETURN_IF_ERROR(
        AddOverlappingChunks(world_, ToRect(*original), chunks_));
    objects_.try_emplace(id, std::move(original));
  }
  std::optional<v1::Object>& object = objects_[id];
  if (edit.remove()) object.reset();
  if (!object) return absl::OkStatus();
  object->set_revision(revision_);
  if (edit.has_kind()) object->set_kind(edit.kind());
  if (edit.has_data()) object->set_data(edit.data());
  if (edit.has_area()) {
    object->set_x(edit.area().x());
    object->set_y(edit.area().y());
    object->set_width(edit.area().width());
    object->set_height(edit.area().height());
  }
  return absl::OkStatus();
}

uint64_t EditApplier::GenerateObjectId() const {
  const Point key = {static_cast<int64_t>(revision_),
                     response_.added_objects_size()};
  return std::max<uint64_t>(Hash(world_.saved()->id(), key) >> 1, 1);
}

absl::Status EditApplier::CheckObjectBytes(const MutableChunk& chunk) const {
  size_t bytes = chunk.object_bytes();
  for (const auto& [id, object] : objects_) {
    if (const v1::Object* old = FindObject(chunk.chunk(), id))
      bytes -= old->ByteSizeLong();
    if (const v1::Object* overlapping = GetIfOverlapping(chunk, object))
      bytes += overlapping->ByteSizeLong();
  }
  if (bytes <= std::max(kMaxChunkObjectBytes, chunk.object_bytes()))
    return absl::OkStatus();
  return absl::ResourceExhaustedError(Format(
      "the objects of chunk {},{} would total {} bytes; the limit is {}",
      chunk.chunk().x(), chunk.chunk().y(), bytes, kMaxChunkObjectBytes));
}

}  // namespace terrane
