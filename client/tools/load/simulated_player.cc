#include "client/tools/load/simulated_player.h"

#include <algorithm>
#include <cstdlib>

#include "client/cpp/areas.h"
#include "common/format.h"

namespace terrane::client {
namespace {

constexpr int32_t kRadius = 2;
constexpr double kTilesPerSecond = 16;

Clock::duration ComputeCrossingTime(const v1::World& world, double chunks) {
  return LoadEventLoop::ToDuration(chunks * world.chunk_width() /
                                   kTilesPerSecond);
}

// Returns how many chunks of a view's row or column are within the world's
// bounds.
int64_t CountViewChunksOnAxis(int64_t center, int32_t first_tile,
                              int32_t last_tile, int32_t chunk_side) {
  return std::min<int64_t>(center + kRadius,
                           ToChunkCoordinate(last_tile, chunk_side)) -
         std::max<int64_t>(center - kRadius,
                           ToChunkCoordinate(first_tile, chunk_side)) +
         1;
}

}  // namespace

SimulatedPlayer::SimulatedPlayer(PlayerTestContext& test_context, Client client,
                                 const Route& route, Clock::time_point due)
    : test_context_(test_context),
      client_(std::move(client)),
      route_(route),
      pending_look_times_{due} {
  on_start_ = [this](bool ok) {
    stream_->Read(&response_, &on_read_);
    on_write_(ok);
  };
  on_write_ = [this](bool ok) {
    writing_ = false;
    if (ok) Write();
    FinishIfIdle();
  };
  on_read_ = [this](bool ok) {
    reading_ = ok;
    if (ok && !left_)
      test_context_.report.RecordError(HandleResponse(response_));
    if (ok) stream_->Read(&response_, &on_read_);
    FinishIfIdle();
  };
  on_finish_ = [this](bool) {
    if (!left_) {
      test_context_.report.RecordError(
          status_.ok() ? absl::DataLossError("the server ended a Watch")
                       : FromGrpcStatus(status_));
    }
    test_context_.pending_view_count -= std::ssize(pending_look_times_);
    --test_context_.active_player_count;
  };
  ++test_context_.active_player_count;
  ++test_context_.pending_view_count;
  client_.Authorize(context_);
  stream_ = v1::ChunkService::Stub(client_.channel())
                .AsyncWatch(&context_, test_context_.loop.queue(), &on_start_);
  ScheduleMove(due + ComputeCrossingTime(test_context_.world, route_.phase));
}

void SimulatedPlayer::Leave() {
  left_ = true;
  context_.TryCancel();
}

void SimulatedPlayer::ScheduleMove(Clock::time_point when) {
  test_context_.loop.ScheduleAt(when, [this, when](Clock::time_point due) {
    if (!reading_ || when >= test_context_.end) return;
    if (route_.x == (route_.step > 0 ? route_.max_x : route_.min_x))
      route_.step = -route_.step;
    if (route_.min_x < route_.max_x) route_.x += route_.step;
    ++latest_look_;
    pending_look_times_.push_back(due);
    ++test_context_.pending_view_count;
    Write();
    ScheduleMove(when + ComputeCrossingTime(test_context_.world, 1));
  });
}

void SimulatedPlayer::Write() {
  if (writing_ || !reading_ || sent_look_ == latest_look_) return;
  v1::WatchRequest request;
  if (sent_look_ == 0)
    *request.mutable_start()->mutable_world() = test_context_.ref;
  sent_look_ = latest_look_;
  request.mutable_look()->set_id(latest_look_);
  v1::View& view = *request.mutable_look()->add_views();
  view.set_x(route_.x);
  view.set_y(route_.y);
  view.set_radius(kRadius);
  writing_ = true;
  stream_->Write(request, &on_write_);
}

absl::Status SimulatedPlayer::HandleResponse(
    const v1::WatchResponse& response) {
  absl::Status status;
  for (const v1::Patch& patch : response.patches())
    ObserveRevision(patch.revision());
  for (const v1::ChunkPosition& unloaded : response.unload())
    std::erase(loaded_chunks_, std::pair(unloaded.x(), unloaded.y()));
  for (const v1::Chunk& chunk : response.chunks()) {
    status.Update(test_context_.report.RecordChunk(test_context_.world, chunk));
    const std::pair position(chunk.x(), chunk.y());
    if (!std::ranges::contains(loaded_chunks_, position))
      loaded_chunks_.push_back(position);
    ObserveRevision(chunk.revision());
  }
  if (response.has_complete_look())
    status.Update(HandleCompleteLook(response.complete_look()));
  return status;
}

void SimulatedPlayer::ObserveRevision(uint64_t revision) {
  if (revision > revision_ && test_context_.on_revision)
    test_context_.on_revision(std::exchange(revision_, revision), revision);
}

// The latency of a superseded look ends when a later look completes.
absl::Status SimulatedPlayer::HandleCompleteLook(uint32_t look) {
  const Clock::time_point now = Clock::now();
  while (!pending_look_times_.empty() &&
         latest_look_ - pending_look_times_.size() < look) {
    const Clock::time_point due = pending_look_times_.front();
    if (pending_look_times_.size() == latest_look_)
      test_context_.report.joins.Add(now - due);
    if (due >= test_context_.start) test_context_.report.calls.Add(now - due);
    pending_look_times_.erase(pending_look_times_.begin());
    --test_context_.pending_view_count;
  }
  if (look != latest_look_) return absl::OkStatus();

  const v1::World& world = test_context_.world;
  const v1::Bounds& bounds = world.bounds();
  const int64_t expected_count =
      CountViewChunksOnAxis(route_.x, bounds.min_x(), bounds.max_x(),
                            world.chunk_width()) *
      CountViewChunksOnAxis(route_.y, bounds.min_y(), bounds.max_y(),
                            world.chunk_height());
  const int64_t loaded_count =
      std::ranges::count_if(loaded_chunks_, [&](const auto& chunk) {
        return std::abs(int64_t{chunk.first} - route_.x) <= kRadius &&
               std::abs(int64_t{chunk.second} - route_.y) <= kRadius;
      });
  if (loaded_count == expected_count) return absl::OkStatus();
  return absl::DataLossError(
      Format("a view was reported complete with {} of its {} chunks",
             loaded_count, expected_count));
}

void SimulatedPlayer::FinishIfIdle() {
  if (!reading_ && !writing_) stream_->Finish(&status_, &on_finish_);
}

}  // namespace terrane::client
