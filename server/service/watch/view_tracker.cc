#include "server/service/watch/view_tracker.h"

#include <algorithm>

namespace terrane {
namespace {

// Hysteresis: moving back and forth across a chunk boundary resends nothing.
constexpr int64_t kUnloadMargin = 1;

size_t GetChangeBytes(const ChunkChange& change) {
  return sizeof(change) + change.patch.size();
}

}  // namespace

void ViewTracker::SetViews(uint32_t look_id, std::span<const View> views) {
  ++generation_;
  incomplete_look_id_ = look_id;
  std::vector<MissingChunk> missing;
  for (const View& view : views) MarkSlots(view, missing);
  const std::vector<Point> stale = SweepSlots();

  queue_.clear();
  std::ranges::stable_sort(missing, {}, &MissingChunk::first);
  for (const auto& [distance, position] : missing)
    Enqueue(position, slots_[position]);
  missing_count_ = queue_.size();
  for (const Point position : stale) Enqueue(position, slots_[position]);
  ShrinkContainers();
}

void ViewTracker::ShrinkContainers() {
  // A teleport briefly doubles the size, which must not cause a shrink each
  // time.
  constexpr size_t kMinCapacity = 256;
  if (slots_.capacity() < std::max(kMinCapacity, 4 * slots_.size())) return;
  slots_.rehash(0);
  unloads_.shrink_to_fit();
}

void ViewTracker::MarkSlots(const View& view,
                            std::vector<MissingChunk>& missing) {
  const Rect retained = view.chunks.Expand(kUnloadMargin);
  for (int64_t y = retained.y; y < retained.bottom(); ++y) {
    for (int64_t x = retained.x; x < retained.right(); ++x) {
      if (view.chunks.Contains(Point{x, y})) {
        Slot& slot = slots_[{x, y}];
        slot.generation = generation_;
        const Point offset = {x - view.center.x, y - view.center.y};
        if (!slot.client_has_chunk)
          missing.emplace_back((offset.x * offset.x) + (offset.y * offset.y),
                               Point{x, y});
      } else if (const auto found = slots_.find({x, y});
                 found != slots_.end() && found->second.client_has_chunk) {
        found->second.generation = generation_;
      }
    }
  }
}

std::vector<Point> ViewTracker::SweepSlots() {
  std::vector<Point> stale;
  unloads_.clear();
  for (auto next = slots_.begin(); next != slots_.end();) {
    const auto entry = next++;
    Slot& slot = entry->second;
    slot.ready_chunk = nullptr;
    slot.queued = false;
    if (slot.generation == generation_) {
      if (slot.client_has_chunk && slot.revision < slot.latest_revision)
        stale.push_back(entry->first);
    } else if (slot.client_has_chunk) {
      // Keep the slot until the unload is sent, in case the next views include
      // the chunk again.
      unloads_.push_back(entry->first);
    } else {
      slots_.erase(entry);
    }
  }
  return stale;
}

void ViewTracker::Enqueue(Point position, Slot& slot) {
  if (!std::exchange(slot.queued, true)) queue_.push_back(position);
}

void ViewTracker::SetKnownHash(Point chunk, uint64_t hash) {
  const auto found = slots_.find(chunk);
  if (found != slots_.end() && !found->second.client_has_chunk)
    found->second.known_hash = hash;
}

bool ViewTracker::OnChunkChanged(const ChunkChangePtr& change) {
  const auto found = slots_.find(change->chunk);
  if (found == slots_.end()) return false;
  Slot& slot = found->second;
  slot.latest_revision = change->revision;
  if (slot.ready_chunk && slot.ready_chunk->revision < slot.latest_revision)
    slot.ready_chunk = nullptr;
  if (slot.queued || slot.generation != generation_ ||
      slot.revision >= slot.latest_revision)
    return false;
  if (slot.revision == change->previous_revision && !change->patch.empty() &&
      change->patch.size() <= max_patch_bytes_ &&
      queued_patch_bytes_ + GetChangeBytes(*change) <= kMaxQueuedPatchBytes) {
    slot.revision = change->revision;
    queued_patch_bytes_ += GetChangeBytes(*change);
    patches_.push_back(change);
  } else {
    Enqueue(change->chunk, slot);
  }
  return true;
}

bool ViewTracker::PrepareBatch(absl::FunctionRef<ChunkPtr(Point)> find) {
  if (queue_.empty() || slots_[queue_.front()].ready_chunk) return true;
  bool all_ready = true;
  size_t ready_bytes = 0;
  for (size_t i = 0; IsInBatch(i, ready_bytes); ++i) {
    Slot& slot = slots_[queue_[i]];
    if (!slot.ready_chunk) slot.ready_chunk = find(queue_[i]);
    if (slot.ready_chunk) ready_bytes += slot.ready_chunk->serialized.size();
    all_ready = all_ready && slot.ready_chunk != nullptr;
  }
  return all_ready;
}

std::optional<Point> ViewTracker::BeginNextLoad() {
  size_t ready_bytes = 0;
  for (size_t i = 0; IsInBatch(i, ready_bytes); ++i) {
    Slot& slot = slots_[queue_[i]];
    if (!slot.ready_chunk) {
      slot.loading = true;
      return queue_[i];
    }
    ready_bytes += slot.ready_chunk->serialized.size();
  }
  return std::nullopt;
}

bool ViewTracker::IsInBatch(size_t index, size_t preceding_bytes) const {
  return index < std::min(kBatchSize, queue_.size()) &&
         preceding_bytes < std::min(max_patch_bytes_, kMaxBatchBytes);
}

void ViewTracker::OnChunkLoaded(Point position, ChunkPtr chunk) {
  // A slot that was erased and recreated during the load may have missed a
  // change, so the chunk is discarded.
  const auto found = slots_.find(position);
  if (found == slots_.end() || !std::exchange(found->second.loading, false))
    return;
  if (found->second.queued) found->second.ready_chunk = std::move(chunk);
}

bool ViewTracker::WritePatches(WatchResponseBuilder& response) {
  auto next = patches_.begin();
  for (; next != patches_.end() && response.AddPatch((*next)->patch); ++next) {
    queued_patch_bytes_ -= GetChangeBytes(**next);
  }
  patches_.erase(patches_.begin(), next);
  return patches_.empty();
}

void ViewTracker::WriteChunks(WatchResponseBuilder& response) {
  for (; !unloads_.empty(); unloads_.pop_back()) {
    if (!response.AddUnload(unloads_.back())) return;
    slots_.erase(unloads_.back());
  }
  ShrinkContainers();
  while (!queue_.empty() && WriteChunk(response)) {
  }
  if (missing_count_ == 0 && incomplete_look_id_ &&
      response.AddCompleteLook(*incomplete_look_id_))
    incomplete_look_id_.reset();
}

bool ViewTracker::WriteChunk(WatchResponseBuilder& response) {
  const Point position = queue_.front();
  Slot& slot = slots_[position];
  if (!slot.ready_chunk) return false;
  const EncodedChunk& chunk = *slot.ready_chunk;
  const bool client_has_copy = chunk.hash == slot.known_hash;
  if (!(client_has_copy
            ? response.AddChunk(SerializeWithoutContent(position, chunk))
            : response.AddChunk(chunk.serialized)))
    return false;
  queue_.pop_front();
  if (!slot.client_has_chunk) --missing_count_;
  slot = {.revision = chunk.revision,
          .latest_revision = slot.latest_revision,
          .generation = slot.generation,
          .client_has_chunk = true};
  if (slot.revision < slot.latest_revision) Enqueue(position, slot);
  return true;
}

void ViewTracker::ForEachChunk(absl::FunctionRef<void(Point)> visit) const {
  for (const auto& [position, slot] : slots_) visit(position);
}

}  // namespace terrane
