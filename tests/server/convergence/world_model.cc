#include "tests/server/convergence/world_model.h"

#include <algorithm>
#include <string>

#include "client/cpp/areas.h"
#include "gtest/gtest.h"

namespace terrane {

using client::ChunkKey;

uint64_t ComputeDigest(const client::Region& chunk) {
  std::string bytes;
  for (const auto& layer : chunk.layers) {
    bytes.append(reinterpret_cast<const char*>(layer.data()),
                 layer.size() * sizeof(layer[0]));
  }
  for (const v1::Object& object : chunk.objects)
    bytes += object.SerializeAsString();
  return std::hash<std::string>()(bytes);
}

WorldModel::Chunk& WorldModel::GetChunk(ChunkKey key) {
  Chunk& chunk = chunks_[key];
  if (chunk.history.empty()) {
    chunk.region = generate_(key);
    chunk.history[0] = ComputeDigest(chunk.region);
  }
  return chunk;
}

ChunkKey WorldModel::GetChunkKey(int32_t x, int32_t y) const {
  return {client::ToChunkCoordinate(x, world_.chunk_width()),
          client::ToChunkCoordinate(y, world_.chunk_height())};
}

std::set<ChunkKey> WorldModel::GetOverlappingKeys(
    const v1::Object& object) const {
  std::set<ChunkKey> keys;
  for (int32_t y = 0; y < object.height(); ++y) {
    for (int32_t x = 0; x < object.width(); ++x)
      keys.insert(GetChunkKey(object.x() + x, object.y() + y));
  }
  return keys;
}

int WorldModel::GetLayerIndex(const v1::TileEdit& tile) const {
  int layer = 0;
  while (world_.layers(layer).name() != tile.layer()) ++layer;
  return layer;
}

void WorldModel::Replay(const v1::EditRequest& edit,
                        const v1::EditResponse& response) {
  ASSERT_EQ(response.revision(), ++revision_) << "an edit is lost or repeated";
  for (const v1::TileEdit& tile : edit.tiles()) {
    if (!tile.has_expect()) continue;
    const client::Region& chunk =
        GetChunk(GetChunkKey(tile.x(), tile.y())).region;
    EXPECT_EQ(chunk.At(GetLayerIndex(tile), tile.x(), tile.y()), tile.expect());
  }
  for (const v1::TileEdit& tile : edit.tiles()) {
    const ChunkKey key = GetChunkKey(tile.x(), tile.y());
    client::Region& chunk = GetChunk(key).region;
    chunk.layers[GetLayerIndex(tile)][chunk.GetIndex(tile.x(), tile.y())] =
        tile.tile();
    touched_.insert(key);
  }
  int added = 0;
  for (const v1::ObjectEdit& object : edit.objects()) {
    ReplayObject(object, object.id() == 0 ? response.added_objects(added++)
                                          : object.id());
  }
  for (const ChunkKey key : std::exchange(touched_, {}))
    GetChunk(key).history[revision_] = ComputeDigest(GetChunk(key).region);
}

void WorldModel::ReplayObject(const v1::ObjectEdit& edit, uint64_t id) {
  v1::Object object;
  if (edit.id() != 0) {
    const auto& objects =
        GetChunk(GetChunkKey(edit.at().x(), edit.at().y())).region.objects;
    const auto found = std::ranges::find(objects, id, &v1::Object::id);
    ASSERT_NE(found, objects.end()) << "an absent object was edited";
    object = *found;
    EXPECT_TRUE(!edit.has_expect() || edit.expect() == object.revision());
  }
  for (const ChunkKey key : GetOverlappingKeys(object)) {
    std::erase_if(GetChunk(key).region.objects,
                  [&](const v1::Object& other) { return other.id() == id; });
    touched_.insert(key);
  }
  if (edit.remove()) return;
  object.set_id(id);
  object.set_revision(revision_);
  if (edit.has_kind()) object.set_kind(edit.kind());
  if (edit.has_data()) object.set_data(edit.data());
  if (edit.has_area()) {
    object.set_x(edit.area().x());
    object.set_y(edit.area().y());
    object.set_width(edit.area().width());
    object.set_height(edit.area().height());
  }
  for (const ChunkKey key : GetOverlappingKeys(object)) {
    auto& objects = GetChunk(key).region.objects;
    objects.insert(std::ranges::upper_bound(objects, id, {}, &v1::Object::id),
                   object);
    touched_.insert(key);
  }
}

}  // namespace terrane
