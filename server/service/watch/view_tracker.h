#ifndef TERRANE_SERVER_SERVICE_WATCH_VIEW_TRACKER_H_
#define TERRANE_SERVER_SERVICE_WATCH_VIEW_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/generator/grid/rect.h"
#include "server/service/watch/watch_response_builder.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/subscriber_registry.h"

namespace terrane {

// Tracks which chunks one Watch client has and lacks, and decides what to send
// next. It has no locks, clock or I/O. Positions are in chunk coordinates.
//
// The owner must report every change to a chunk, starting before the SetViews()
// that includes the chunk. Then the client converges to the latest revision
// under any interleaving.
class ViewTracker {
 public:
  // The number of chunks that are loaded together: about a millisecond of work.
  static constexpr size_t kBatchSize = 32;
  // A batch ends early once it has this many bytes or would fill a response,
  // because a stalled client keeps its unsent chunks in memory.
  static constexpr size_t kMaxBatchBytes = size_t{64} << 10;

  // When the queued patches exceed this size, whole chunks are sent instead.
  static constexpr size_t kMaxQueuedPatchBytes = size_t{16} << 10;

  struct View {
    Point center;
    Rect chunks;  // Clipped to the world.
  };

  // A patch larger than `max_patch_bytes` would not fit in a response.
  explicit ViewTracker(size_t max_patch_bytes)
      : max_patch_bytes_(max_patch_bytes) {}

  void SetViews(uint32_t look_id, std::span<const View> views);
  // Records that the client has a cached copy of `chunk` with `hash`. Call it
  // after SetViews().
  void SetKnownHash(Point chunk, uint64_t hash);
  // Returns true if there is something new to send.
  bool OnChunkChanged(const ChunkChangePtr& change);

  // Fills the next batch from the cache through `find`. Returns false if any
  // chunk must be loaded first. Only patches are sent until then, so that one
  // move produces one response.
  bool PrepareBatch(absl::FunctionRef<ChunkPtr(Point)> find);
  // Returns the first chunk of the next batch that is not ready, and marks it
  // as loading until OnChunkLoaded().
  std::optional<Point> BeginNextLoad();
  void OnChunkLoaded(Point position, ChunkPtr chunk);

  // Returns false unless all patches fit. Nothing else may be written until
  // they have.
  bool WritePatches(WatchResponseBuilder& response);
  void WriteChunks(WatchResponseBuilder& response);

  // These cover the chunks in view, and those whose unload has not been sent.
  void ForEachChunk(absl::FunctionRef<void(Point)> visit) const;
  size_t chunk_count() const { return slots_.size(); }

 private:
  struct Slot {
    ChunkPtr ready_chunk;
    uint64_t revision = 0;  // Of the client's copy, after the queued patches.
    uint64_t latest_revision = 0;  // From OnChunkChanged().
    uint64_t known_hash = 0;
    // The last generation in which the chunk was in a view or its margin.
    uint64_t generation = 0;
    bool client_has_chunk = false;
    bool queued = false;
    bool loading = false;
  };

  // The squared distance from the view's center, and the position.
  using MissingChunk = std::pair<int64_t, Point>;

  // Marks the slots of `view` with the current generation.
  void MarkSlots(const View& view, std::vector<MissingChunk>& missing);
  // Releases the slots that are not marked. Returns the stale chunks among the
  // rest.
  std::vector<Point> SweepSlots();
  void Enqueue(Point position, Slot& slot);
  bool IsInBatch(size_t index, size_t preceding_bytes) const;
  bool WriteChunk(WatchResponseBuilder& response);

  // Frees the capacity that larger views have left.
  void ShrinkContainers();

  size_t max_patch_bytes_;
  absl::flat_hash_map<Point, Slot> slots_;
  // The missing chunks, nearest first, and then the stale chunks.
  std::deque<Point> queue_;
  size_t missing_count_ = 0;
  std::vector<Point> unloads_;
  std::vector<ChunkChangePtr> patches_;
  size_t queued_patch_bytes_ = 0;
  uint64_t generation_ = 0;
  std::optional<uint32_t> incomplete_look_id_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WATCH_VIEW_TRACKER_H_
