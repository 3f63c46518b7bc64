#include "client/cpp/watch_state.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "client/cpp/areas.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::client {
namespace {

// The server's limit on the chunks of one look.
constexpr size_t kMaxChunksInViews = 16384;

absl::Status MakeProtocolError(const char* what, ChunkKey key) {
  return absl::DataLossError(
      Format("protocol error: the server sent {}, at chunk {},{}", what, key.x,
             key.y));
}

// Stops at kMaxChunksInViews, above which the server rejects the look.
std::set<ChunkKey> ListChunksInViews(const v1::Look& look) {
  std::set<ChunkKey> keys;
  for (const v1::View& view : look.views()) {
    const int64_t radius = view.radius();
    for (int64_t x = view.x() - radius; x <= view.x() + radius; ++x) {
      for (int64_t y = view.y() - radius; y <= view.y() + radius; ++y) {
        if (keys.size() == kMaxChunksInViews) return keys;
        keys.insert({static_cast<int32_t>(x), static_cast<int32_t>(y)});
      }
    }
  }
  return keys;
}

}  // namespace

WatchState::WatchState(ChunkCallbacks callbacks,
                       std::unique_ptr<DiskChunkCache> disk_cache)
    : callbacks_(std::move(callbacks)), disk_cache_(std::move(disk_cache)) {}

WatchState::~WatchState() {
  if (!disk_cache_) return;
  for (const auto& [key, chunk] : chunks_)
    disk_cache_->Write(CompressWithHash(chunk));
}

void WatchState::Restart(v1::World world) {
  if (world.fingerprint() != world_.fingerprint()) {
    while (!chunks_.empty()) Unload(chunks_.begin()->first);
  }
  world_ = std::move(world);
  for (const auto& [key, chunk] : chunks_) unconfirmed_.insert(key);
  known_copies_.clear();
  views_changed_ = true;
  look_ = complete_look_ = 0;
  unacknowledged_ = 0;
}

void WatchState::Follow(std::vector<Focus> focuses) {
  views_changed_ =
      views_changed_ ||
      !std::ranges::equal(focuses, focuses_, [&](Focus a, Focus b) {
        return a.radius == b.radius &&
               GetChunkKey(a.x, a.y) == GetChunkKey(b.x, b.y);
      });
  focuses_ = std::move(focuses);
}

ChunkKey WatchState::GetChunkKey(int32_t x, int32_t y) const {
  return {ToChunkCoordinate(x, world_.chunk_width()),
          ToChunkCoordinate(y, world_.chunk_height())};
}

std::optional<v1::WatchRequest> WatchState::TakeNextRequest() {
  if (!views_changed_ && unacknowledged_ == 0) return std::nullopt;
  v1::WatchRequest request;
  request.set_acknowledged(std::exchange(unacknowledged_, 0));
  if (std::exchange(views_changed_, false)) WriteLook(*request.mutable_look());
  return request;
}

void WatchState::WriteLook(v1::Look& look) {
  look.set_id(++look_);
  for (const Focus& focus : focuses_) {
    const ChunkKey center = GetChunkKey(focus.x, focus.y);
    v1::View& view = *look.add_views();
    view.set_x(center.x);
    view.set_y(center.y);
    view.set_radius(focus.radius);
  }
  if (!disk_cache_ && unconfirmed_.empty()) return;
  const std::set<ChunkKey> in_view = ListChunksInViews(look);
  for (const ChunkKey key : in_view) {
    if (!chunks_.contains(key) || unconfirmed_.contains(key))
      AddKnownHash(key, look);
  }
  // The server sends neither patches nor unloads for these.
  for (const ChunkKey key : std::set(unconfirmed_)) {
    if (!in_view.contains(key)) Unload(key);
  }
}

void WatchState::AddKnownHash(ChunkKey key, v1::Look& look) {
  auto known_copy = known_copies_.find(key);
  if (known_copy == known_copies_.end()) {
    if (known_copies_.size() == kMaxChunksInViews) return;
    std::optional<v1::Chunk> copy;
    if (unconfirmed_.contains(key)) {
      copy = CompressWithHash(chunks_.at(key));
    } else if (disk_cache_) {
      copy = disk_cache_->Read(key.x, key.y);
    }
    if (!copy) return;
    known_copy = known_copies_.emplace(key, KnownCopy{*std::move(copy)}).first;
  }
  known_copy->second.look = look_;
  v1::KnownChunk& known = *look.add_known();
  known.set_x(key.x);
  known.set_y(key.y);
  known.set_hash(known_copy->second.chunk.hash());
}

// The hash identifies the content, not the recipe, so the copy is valid in any
// world that reports the same hash.
v1::Chunk WatchState::CompressWithHash(const LiveChunk& chunk) const {
  v1::Chunk compressed = CompressChunk(world_, chunk);
  compressed.set_hash(chunk.hash);
  return compressed;
}

absl::Status WatchState::Apply(const v1::WatchResponse& response) {
  unacknowledged_ = response.sequence();
  for (const v1::Patch& patch : response.patches()) {
    TERRANE_RETURN_IF_ERROR(ApplyPatch(patch));
  }
  for (const v1::ChunkPosition& unloaded : response.unload()) {
    const ChunkKey key = {unloaded.x(), unloaded.y()};
    if (!chunks_.contains(key))
      return MakeProtocolError("an unload of a chunk that is not loaded", key);
    Unload(key);
  }
  for (const v1::Chunk& chunk : response.chunks()) {
    TERRANE_RETURN_IF_ERROR(ApplyChunk(chunk));
  }
  if (response.has_complete_look()) {
    complete_look_ = response.complete_look();
    std::erase_if(known_copies_, [&](const auto& known_copy) {
      return known_copy.second.look <= complete_look_;
    });
    if (complete() && callbacks_.on_complete) callbacks_.on_complete();
  }
  return absl::OkStatus();
}

absl::Status WatchState::ApplyChunk(const v1::Chunk& chunk) {
  const ChunkKey key = {chunk.x(), chunk.y()};
  unconfirmed_.erase(key);
  if (const auto loaded = chunks_.find(key);
      loaded != chunks_.end() && loaded->second.hash == chunk.hash()) {
    loaded->second.revision = chunk.revision();
    return absl::OkStatus();
  }
  const v1::Chunk* content = &chunk;
  if (chunk.tiles().empty()) {
    const auto known_copy = known_copies_.find(key);
    if (known_copy == known_copies_.end() ||
        known_copy->second.chunk.hash() != chunk.hash())
      return MakeProtocolError("no tiles and an unknown hash", key);
    content = &known_copy->second.chunk;
  }
  absl::StatusOr<Region> region = DecompressChunk(world_, *content);
  if (!region.ok()) return region.status();
  const LiveChunk& loaded =
      chunks_[key] = {*std::move(region), key, chunk.hash(), chunk.revision()};
  if (callbacks_.on_chunk) callbacks_.on_chunk(loaded);
  return absl::OkStatus();
}

absl::Status WatchState::ApplyPatch(const v1::Patch& patch) {
  const ChunkKey key = {patch.x(), patch.y()};
  const auto loaded = chunks_.find(key);
  if (loaded == chunks_.end())
    return MakeProtocolError("a patch of a chunk that is not loaded", key);
  LiveChunk& chunk = loaded->second;
  // Validate first: a partially applied patch would be cached under the old
  // hash.
  for (const v1::TileChange& tile : patch.tiles()) {
    if (tile.layer() >= chunk.layers.size() ||
        GetChunkKey(tile.x(), tile.y()) != key)
      return MakeProtocolError("a tile change outside its chunk or layers",
                               key);
  }
  for (const v1::TileChange& tile : patch.tiles()) {
    chunk.layers[tile.layer()][chunk.GetIndex(tile.x(), tile.y())] =
        static_cast<uint16_t>(tile.tile());
  }
  for (const v1::Object& object : patch.objects()) {
    const auto position = std::ranges::lower_bound(chunk.objects, object.id(),
                                                   {}, &v1::Object::id);
    if (position != chunk.objects.end() && position->id() == object.id()) {
      *position = object;
    } else {
      chunk.objects.insert(position, object);
    }
  }
  std::erase_if(chunk.objects, [&](const v1::Object& object) {
    return std::ranges::contains(patch.removed_objects(), object.id());
  });
  chunk.hash = patch.hash();
  chunk.revision = patch.revision();
  if (callbacks_.on_change) callbacks_.on_change(chunk, patch);
  return absl::OkStatus();
}

void WatchState::Unload(ChunkKey key) {
  unconfirmed_.erase(key);
  const auto unloaded = chunks_.extract(key);
  if (disk_cache_) disk_cache_->Write(CompressWithHash(unloaded.mapped()));
  if (callbacks_.on_unload) callbacks_.on_unload(key);
}

std::optional<uint16_t> WatchState::TileAt(int layer, int32_t x,
                                           int32_t y) const {
  const auto loaded = chunks_.find(GetChunkKey(x, y));
  if (loaded == chunks_.end() || layer < 0 || layer >= world_.layers_size())
    return std::nullopt;
  return loaded->second.At(layer, x, y);
}

std::vector<v1::Object> WatchState::ObjectsIn(const v1::Area& area) const {
  std::map<uint64_t, const v1::Object*> newest;
  const ChunkKey first = GetChunkKey(area.x(), area.y());
  const int64_t right = int64_t{area.x()} + area.width();
  for (auto next = chunks_.lower_bound(first);
       next != chunks_.end() && next->second.area.x() < right; ++next) {
    if (IntersectAreas(next->second.area, area).width() == 0) continue;
    for (const v1::Object& object : next->second.objects) {
      // An object that spans chunks may have been patched in only some of them.
      const v1::Object*& known = newest[object.id()];
      if (!known || known->revision() < object.revision()) known = &object;
    }
  }
  std::vector<v1::Object> objects;
  for (const auto& [id, object] : newest) {
    if (IntersectAreas(GetObjectArea(*object), area).width() > 0)
      objects.push_back(*object);
  }
  return objects;
}

}  // namespace terrane::client
