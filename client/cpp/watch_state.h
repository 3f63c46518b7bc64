#ifndef TERRANE_CLIENT_CPP_WATCH_STATE_H_
#define TERRANE_CLIENT_CPP_WATCH_STATE_H_

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "client/cpp/disk_chunk_cache.h"
#include "client/cpp/region.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane::client {

// A chunk's column and row.
struct ChunkKey {
  int32_t x;
  int32_t y;
  friend auto operator<=>(ChunkKey, ChunkKey) = default;
};

struct LiveChunk : Region {
  ChunkKey key;
  uint64_t hash = 0;
  uint64_t revision = 0;
};

// A tile to follow. The view extends `radius` chunks on each side of its chunk.
struct Focus {
  int32_t x = 0;
  int32_t y = 0;
  uint32_t radius = 2;
};

// Each callback is optional, and is called after the change has been applied.
struct ChunkCallbacks {
  // A chunk was loaded, or replaced entirely.
  std::function<void(const LiveChunk&)> on_chunk;
  // An edit changed a chunk.
  std::function<void(const LiveChunk&, const v1::Patch&)> on_change;
  std::function<void(ChunkKey)> on_unload;
  // Every chunk of the latest views is loaded.
  std::function<void()> on_complete;
};

// The client-side state of the Watch protocol, independent of the transport:
// the loaded chunks, and what has been sent to the server. Not thread-safe.
class WatchState {
 public:
  // `disk_cache` may be null.
  WatchState(ChunkCallbacks callbacks,
             std::unique_ptr<DiskChunkCache> disk_cache);
  WatchState(const WatchState&) = delete;
  // Writes the loaded chunks to the disk cache.
  ~WatchState();

  // Call before each Watch call, with the current description. Unless the
  // fingerprint changed, chunks stay loaded until the server confirms their
  // hashes.
  void Restart(v1::World world);
  void Follow(std::vector<Focus> focuses);
  // Returns the pending look and acknowledgment, if any. The first call after
  // Restart() always returns a request, to which the caller adds `start`.
  std::optional<v1::WatchRequest> TakeNextRequest();
  // Returns DATA_LOSS if `response` violates the protocol.
  absl::Status Apply(const v1::WatchResponse& response);

  const v1::World& world() const { return world_; }
  const std::map<ChunkKey, LiveChunk>& chunks() const { return chunks_; }
  bool complete() const { return !views_changed_ && complete_look_ == look_; }

  // These take world tile coordinates, and consider only loaded chunks.
  std::optional<uint16_t> TileAt(int layer, int32_t x, int32_t y) const;
  // Each object that overlaps the area, once, in order of id.
  std::vector<v1::Object> ObjectsIn(const v1::Area& area) const;

 private:
  // A cached chunk whose hash was sent in the look with id `look`. The server
  // may omit its tiles until that look or a later one is complete, even if the
  // views have moved.
  struct KnownCopy {
    v1::Chunk chunk;
    uint32_t look;
  };

  ChunkKey GetChunkKey(int32_t x, int32_t y) const;
  void WriteLook(v1::Look& look);
  void AddKnownHash(ChunkKey key, v1::Look& look);
  v1::Chunk CompressWithHash(const LiveChunk& chunk) const;
  absl::Status ApplyChunk(const v1::Chunk& chunk);
  absl::Status ApplyPatch(const v1::Patch& patch);
  void Unload(ChunkKey key);

  ChunkCallbacks callbacks_;
  std::unique_ptr<DiskChunkCache> disk_cache_;
  v1::World world_;
  std::vector<Focus> focuses_;
  std::map<ChunkKey, LiveChunk> chunks_;

  // The state of the current Watch call.
  std::set<ChunkKey> unconfirmed_;  // Loaded, but unknown to the server.
  std::map<ChunkKey, KnownCopy> known_copies_;
  bool views_changed_ = true;
  uint32_t look_ = 0;
  uint32_t complete_look_ = 0;
  uint64_t unacknowledged_ = 0;  // The latest sequence, or 0.
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_WATCH_STATE_H_
