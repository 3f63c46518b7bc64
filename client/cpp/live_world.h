#ifndef TERRANE_CLIENT_CPP_LIVE_WORLD_H_
#define TERRANE_CLIENT_CPP_LIVE_WORLD_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/backoff.h"
#include "client/cpp/live_connection.h"
#include "client/cpp/watch_state.h"

namespace terrane::client {

enum class LiveState : uint8_t {
  kConnecting,  // Chunks are readable but may be stale.
  kLive,
  kFailed,  // A terminal state.
};

struct LiveOptions {
  std::string server;  // HOST:PORT.
  std::string token;
  v1::WorldRef world;

  ChunkCallbacks chunks;
  // Called on each state change and each failed connection attempt. The status
  // is the cause, or OK for kLive.
  std::function<void(LiveState, const absl::Status&)> on_state;
  // Called when the world's recipe has changed, after all chunks are unloaded.
  std::function<void(const v1::World&)> on_world;

  // The directory of the on-disk chunk cache. Empty disables the cache.
  std::filesystem::path cache_folder;
  uint64_t cache_bytes = uint64_t{64} << 20;
  // The flow control window, which bounds the bytes that one Poll processes. At
  // least 1,024.
  uint32_t window_bytes = 128 << 10;
  // From 1 to 60. The idle timeout is `2 * heartbeat_seconds + 1` seconds.
  uint32_t heartbeat_seconds = 5;
  // The timeout of LiveWorld::Open().
  std::chrono::milliseconds open_timeout = kDefaultRetryTimeout;
};

// The chunks around a player, synchronized with the server. It has no thread
// and is not thread-safe: call Poll once per frame. Callbacks run only inside
// Poll, and may call any method except Poll and the destructor.
class LiveWorld {
 public:
  using EditCallback =
      std::function<void(const absl::StatusOr<v1::EditResponse>&)>;

  static constexpr size_t kMaxPendingEdits = 1024;

  // Blocks until the world's description arrives. Retries only if the server
  // reports overload.
  static absl::StatusOr<std::unique_ptr<LiveWorld>> Open(LiveOptions options);

  // Cheap enough to call every frame. Each call replaces the previous views.
  void Follow(int32_t x, int32_t y, uint32_t radius = 2) {
    Follow({Focus{x, y, radius}});
  }
  void Follow(std::vector<Focus> focuses) {
    watch_state_.Follow(std::move(focuses));
  }

  // Sends, receives and reconnects. Blocks up to `max_wait` if there is no
  // event.
  void Poll(std::chrono::milliseconds max_wait = {});

  // Queues an edit. Edits are sent one at a time, survive reconnection, and are
  // applied at most once. Local tiles change when the server's patch arrives,
  // before or after `done`. On an error the edit is not queued and `done` is
  // not called.
  absl::Status Edit(v1::EditRequest request, EditCallback done = nullptr);
  absl::Status SetTile(int layer, int32_t x, int32_t y, uint16_t tile,
                       EditCallback done = nullptr);
  // The number of unacknowledged edits, which the destructor discards.
  size_t pending_edits() const { return edits_.size(); }

  const v1::World& world() const { return watch_state_.world(); }
  // `layer` is an index into `World.layers`. Returns nullopt if the chunk is
  // not loaded.
  std::optional<uint16_t> TileAt(int layer, int32_t x, int32_t y) const {
    return watch_state_.TileAt(layer, x, y);
  }
  std::vector<v1::Object> ObjectsIn(const v1::Area& area) const {
    return watch_state_.ObjectsIn(area);
  }
  const std::map<ChunkKey, LiveChunk>& chunks() const {
    return watch_state_.chunks();
  }

  LiveState state() const { return state_; }
  // The cause, if the state is not kLive.
  const absl::Status& status() const { return status_; }
  // Whether the state is kLive and every followed chunk is loaded.
  bool complete() const {
    return state_ == LiveState::kLive && watch_state_.complete();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kMaxRetryDelay{10};

  struct PendingEdit {
    v1::EditRequest request;
    EditCallback done;
  };

  LiveWorld(LiveOptions options, std::unique_ptr<DiskChunkCache> disk_cache);

  absl::Status AwaitDescription();
  void Connect();
  // After an error, the caller must disconnect.
  absl::Status Receive(Clock::duration max_wait);
  absl::Status HandleEvent(LiveConnection::Event event);
  absl::Status ApplyWorldDescription(const v1::World& described);
  void Send();
  void FinishEdit(const absl::StatusOr<v1::EditResponse>& result);
  void Disconnect(const absl::Status& cause);
  void SetState(LiveState state, const absl::Status& cause);

  LiveOptions options_;
  WatchState watch_state_;
  LiveState state_ = LiveState::kConnecting;
  absl::Status status_;
  absl::Status precondition_error_;  // Terminal, unless the world changed.

  std::optional<LiveConnection> connection_;
  bool started_ = false;  // Whether the first WatchRequest was sent.
  Clock::duration idle_time_{};
  Clock::time_point last_receive_time_;
  Clock::time_point next_write_;
  Backoff connect_backoff_{kMaxRetryDelay};
  Clock::time_point next_connect_;

  std::deque<PendingEdit> edits_;
  Backoff edit_backoff_{kMaxRetryDelay};
  Clock::time_point next_edit_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_LIVE_WORLD_H_
