#ifndef TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_H_
#define TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_H_

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/generator/grid/rect.h"
#include "server/service/worlds/chunk_index.h"
#include "server/service/worlds/subscriber_registry.h"
#include "server/store/store.h"

namespace terrane {

// `chunk` must be inside a world, so that it fits in 32 bits.
inline store::ChunkPosition ToChunkPosition(Point chunk) {
  return {static_cast<int32_t>(chunk.x), static_cast<int32_t>(chunk.y)};
}

// Formats `id` as it appears in the API and in tokens.
std::string FormatWorldId(store::WorldId id);
// These two return NOT_FOUND.
absl::Status UnknownWorldError(std::string_view name);
absl::Status WorldDeletedError();
// Returns UNAVAILABLE, for a world that may lag behind a shared store.
absl::Status StaleWorldError(std::string_view name);

// The in-memory state of an open saved world: its edited chunks and its
// subscribers. It outlives changes to the world's definition, which
// ResolvedWorld holds.
class SavedWorld {
 public:
  // `row` must come from `snapshot`, and `snapshot` from `store`.
  static absl::StatusOr<std::shared_ptr<SavedWorld>> Open(
      store::Store& store, store::Snapshot& snapshot,
      const store::WorldRow& row);
  SavedWorld(store::Store& store, uint64_t server_epoch,
             const store::WorldRow& row);

  // Thread-safe:

  store::WorldId id() const { return id_; }
  const std::string& id_text() const { return id_text_; }
  const std::string& name() const { return name_; }
  // Unique to each opening of a world, because a store that loses commits
  // reuses their revisions.
  uint64_t cache_key() const { return cache_key_; }
  // Whether the world was closed while in use, to be reloaded from the store.
  bool superseded() const { return superseded_; }
  uint64_t server_epoch() const { return server_epoch_; }
  // Its size in the store, as of this server's last edit of it.
  uint64_t stored_bytes() const { return stored_bytes_; }
  void set_stored_bytes(uint64_t bytes) { stored_bytes_ = bytes; }
  // Returns true at most once a minute, to limit the warnings about this world.
  bool TryAcquireLogPermit();
  SubscriberRegistry& subscribers() { return subscribers_; }
  size_t bytes() const { return index_.bytes(); }

  // Returns 0 if `chunk` is unedited; see ChunkIndex.
  uint64_t GetChunkRevision(Point chunk) const {
    return index_.GetRevision(ToChunkPosition(chunk));
  }
  // Reads an edited chunk's stored form, which is at least as recent as
  // GetChunkRevision(). Blocks, so it must run on a worker.
  absl::StatusOr<std::string> ReadChunk(Point chunk) const;

  // For the StoreWriter thread only:

  uint64_t revision() const { return revision_; }
  // Whether the store may have lost commits that this object has applied.
  bool MayBeAheadOf(const store::Snapshot& snapshot,
                    const store::WorldRow& row) const {
    return snapshot.server_epoch() != server_epoch_ || row.revision < revision_;
  }
  void MarkSuperseded() { superseded_ = true; }
  // Makes `changes` visible to readers, and then notifies subscribers. They
  // must be sorted by revision, and include every change up to `revision`.
  void PublishCommittedChanges(uint64_t revision,
                               std::vector<ChunkChange> changes);
  // Publishes the commits of other replicas, and this server's commits whose
  // outcome was unknown.
  absl::Status PublishMissedChanges(store::Snapshot& snapshot,
                                    const store::WorldRow& row);

 private:
  store::Store& store_;
  const uint64_t server_epoch_;
  const uint64_t cache_key_;
  const store::WorldId id_;
  const std::string id_text_;
  const std::string name_;
  std::atomic<bool> superseded_ = false;
  std::atomic<uint64_t> stored_bytes_;
  std::atomic<std::chrono::steady_clock::time_point> next_log_time_;
  uint64_t revision_;
  ChunkIndex index_;
  SubscriberRegistry subscribers_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_H_
