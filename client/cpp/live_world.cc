#include "client/cpp/live_world.h"

#include <algorithm>
#include <thread>

#include "common/error_format.h"
#include "common/format.h"
#include "common/overload.h"
#include "common/status_macros.h"

namespace terrane::client {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

// Keeps the rate of looks at half of the server's limit.
constexpr std::chrono::microseconds kDelayPerViewedChunk(4);

std::chrono::microseconds ComputeDelayAfterLook(const v1::Look& look) {
  int64_t chunks = 0;
  for (const v1::View& view : look.views()) {
    const int64_t side = (2 * std::min<int64_t>(view.radius(), 1000)) + 1;
    chunks += side * side;
  }
  return chunks * kDelayPerViewedChunk;
}

}  // namespace

LiveWorld::LiveWorld(LiveOptions options,
                     std::unique_ptr<DiskChunkCache> disk_cache)
    : options_(std::move(options)),
      watch_state_(std::move(options_.chunks), std::move(disk_cache)) {}

absl::StatusOr<std::unique_ptr<LiveWorld>> LiveWorld::Open(
    LiveOptions options) {
  // The server would treat 0 as its default. It validates the other values.
  if (options.heartbeat_seconds == 0 || options.window_bytes == 0) {
    return absl::InvalidArgumentError(
        "heartbeat_seconds and window_bytes must be positive");
  }
  absl::StatusOr<std::unique_ptr<DiskChunkCache>> disk_cache = nullptr;
  if (!options.cache_folder.empty()) {
    disk_cache = DiskChunkCache::Open(options.cache_folder, options.cache_bytes,
                                      options.world);
  }
  if (!disk_cache.ok()) return disk_cache.status();
  std::unique_ptr<LiveWorld> live(
      new LiveWorld(std::move(options), *std::move(disk_cache)));
  TERRANE_RETURN_IF_ERROR(live->AwaitDescription());
  return live;
}

absl::Status LiveWorld::AwaitDescription() {
  const auto get_remaining_time = [this, start = Clock::now()] {
    return options_.open_timeout -
           std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
  };
  Connect();
  while (world().layers().empty()) {
    if (get_remaining_time() <= 0ms) {
      return absl::DeadlineExceededError(Format(
          "the server did not describe the world within open_timeout, {} ms",
          options_.open_timeout.count()));
    }
    absl::Status status = Receive(std::min(100ms, get_remaining_time()));
    if (status.ok()) continue;
    const Backoff::Duration delay = connect_backoff_.NextDelay(status);
    if (!GetRetryDelay(status) || delay >= get_remaining_time()) return status;
    std::this_thread::sleep_for(delay);
    Connect();
  }
  return absl::OkStatus();
}

void LiveWorld::Poll(std::chrono::milliseconds max_wait) {
  // Bounds the delay of retries and of other timed work.
  max_wait = std::min(max_wait, 50ms);
  if (state_ == LiveState::kFailed || Clock::now() < next_connect_) {
    std::this_thread::sleep_for(max_wait);
    return;
  }
  if (!connection_) Connect();
  // Receive() sends no acknowledgment, so the window bounds its work.
  Send();
  if (const absl::Status status = Receive(max_wait); status.ok()) {
    Send();
  } else {
    Disconnect(status);
  }
}

// Creates a new channel: the old one may not have detected a dead connection.
void LiveWorld::Connect() {
  connection_.emplace(Client::Connect(options_.server, options_.token),
                      options_.world);
  started_ = false;
  idle_time_ = {};
  last_receive_time_ = Clock::now();
}

absl::Status LiveWorld::Receive(Clock::duration max_wait) {
  for (; const auto event = connection_->WaitForEvent(max_wait);
       max_wait = {}) {
    TERRANE_RETURN_IF_ERROR(HandleEvent(*event));
    if (*event == LiveConnection::Event::kEdited) continue;
    idle_time_ = {};
    last_receive_time_ = Clock::now();
  }
  // Count at most 1 s per call, so that a stall in the game is not an idle
  // timeout.
  const Clock::time_point now = Clock::now();
  idle_time_ += std::min<Clock::duration>(
      now - std::exchange(last_receive_time_, now), 1s);
  const int64_t limit = (2 * int64_t{options_.heartbeat_seconds}) + 1;
  if (idle_time_ < limit * 1s) return absl::OkStatus();
  return absl::UnavailableError(
      Format("the server has sent nothing for {} seconds", limit));
}

absl::Status LiveWorld::HandleEvent(LiveConnection::Event event) {
  switch (event) {
    case LiveConnection::Event::kDescribed:
      return ApplyWorldDescription(connection_->world());
    case LiveConnection::Event::kResponse:
      if (state_ != LiveState::kLive) {
        connect_backoff_.Reset();
        SetState(LiveState::kLive, absl::OkStatus());
      }
      return watch_state_.Apply(connection_->response());
    case LiveConnection::Event::kEdited:
      if (const auto result = connection_->edit_result();
          IsRetryable(result.status())) {
        next_edit_ = Clock::now() + edit_backoff_.NextDelay(result.status());
      } else {
        FinishEdit(result);
      }
      return absl::OkStatus();
    case LiveConnection::Event::kEnded:
      break;
  }
  absl::Status status = connection_->status();
  if (!started_ || !absl::IsFailedPrecondition(status)) return status;
  // The Watch's fingerprint may be stale: reconnect and compare descriptions.
  precondition_error_ = status;
  return absl::UnavailableError(status.message());
}

absl::Status LiveWorld::ApplyWorldDescription(const v1::World& described) {
  if (described.chunk_width() < 1 || described.chunk_height() < 1 ||
      described.layers().empty())
    return absl::DataLossError("the server described a world with no tiles");
  const bool changed = !world().layers().empty() &&
                       described.fingerprint() != world().fingerprint();
  absl::Status precondition_error =
      std::exchange(precondition_error_, absl::OkStatus());
  if (!changed && !precondition_error.ok()) return precondition_error;
  watch_state_.Restart(described);
  if (changed && options_.on_world) options_.on_world(world());
  return absl::OkStatus();
}

void LiveWorld::Send() {
  const Clock::time_point now = Clock::now();
  if (state_ == LiveState::kLive && !edits_.empty() && now >= next_edit_ &&
      connection_->can_edit())
    connection_->Edit(edits_.front().request);

  if (!connection_->can_write() || (started_ && now < next_write_)) return;
  std::optional<v1::WatchRequest> request = watch_state_.TakeNextRequest();
  if (!request) return;
  if (!std::exchange(started_, true)) {
    v1::WatchStart& start = *request->mutable_start();
    *start.mutable_world() = options_.world;
    // Require tiles that match the description.
    start.mutable_world()->set_fingerprint(world().fingerprint());
    start.set_window_bytes(options_.window_bytes);
    start.set_heartbeat_seconds(options_.heartbeat_seconds);
  }
  next_write_ = now + ComputeDelayAfterLook(request->look());
  connection_->Write(*request);
}

absl::Status LiveWorld::Edit(v1::EditRequest request, EditCallback done) {
  if (state_ == LiveState::kFailed) return status_;
  if (edits_.size() >= kMaxPendingEdits) {
    return absl::UnavailableError(Format(
        "the edit queue is full: {} edits are pending", kMaxPendingEdits));
  }
  *request.mutable_world() = options_.world;
  if (request.request_id().empty()) request.set_request_id(GenerateRequestId());
  edits_.push_back({std::move(request), std::move(done)});
  return absl::OkStatus();
}

absl::Status LiveWorld::SetTile(int layer, int32_t x, int32_t y, uint16_t tile,
                                EditCallback done) {
  TERRANE_RETURN_IF_ERROR(
      CheckRange("layer", layer, 0, world().layers_size() - 1));
  v1::EditRequest request;
  v1::TileEdit& edit = *request.add_tiles();
  edit.set_layer(world().layers(layer).name());
  edit.set_x(x);
  edit.set_y(y);
  edit.set_tile(tile);
  return Edit(std::move(request), std::move(done));
}

void LiveWorld::FinishEdit(const absl::StatusOr<v1::EditResponse>& result) {
  const EditCallback done = std::move(edits_.front().done);
  edits_.pop_front();
  edit_backoff_.Reset();
  if (done) done(result);
}

void LiveWorld::Disconnect(const absl::Status& cause) {
  connection_.reset();
  if (IsRetryable(cause)) {
    next_connect_ = Clock::now() + connect_backoff_.NextDelay(cause);
    SetState(LiveState::kConnecting, cause);
    return;
  }
  SetState(LiveState::kFailed, cause);
  while (!edits_.empty()) FinishEdit(cause);
}

void LiveWorld::SetState(LiveState state, const absl::Status& cause) {
  state_ = state;
  status_ = cause;
  if (options_.on_state) options_.on_state(state_, status_);
}

}  // namespace terrane::client
