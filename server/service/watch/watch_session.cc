#include "server/service/watch/watch_session.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "server/rpc/principal.h"
#include "server/service/watch/watch_response_builder.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/stored_chunk.h"

namespace terrane {
namespace {

size_t ComputeMaxPatchBytes(const v1::WatchStart& start) {
  const size_t window =
      start.window_bytes() == 0 ? SIZE_MAX : start.window_bytes();
  return std::min<size_t>(start.max_message_bytes(), window) -
         WatchResponseBuilder::kOverheadBytes;
}

absl::Status NewerRecipeError() {
  return absl::UnavailableError(
      "the world has a newer recipe; describe it and watch it again");
}

}  // namespace

WatchSession::WatchSession(const Dependencies& dependencies,
                           CallContextPtr call, WorldPtr world,
                           ChunkReader reader, const v1::WatchStart& start)
    : dependencies_(dependencies),
      call_(std::move(call)),
      ref_(start.world()),
      world_(std::move(world)),
      reader_(std::move(reader)),
      max_message_bytes_(start.max_message_bytes()),
      heartbeat_interval_(start.heartbeat_seconds()),
      last_message_time_(Clock::now()),
      tracker_(ComputeMaxPatchBytes(start)),
      window_(start.window_bytes()) {}

void WatchSession::SetViews(const v1::Look& look,
                            std::span<const ViewTracker::View> views) {
  const MutexLock lock(mutex_);
  views_set_time_ = Clock::now();
  tracker_.SetViews(look.id(), views);
  for (const v1::KnownChunk& known : look.known())
    tracker_.SetKnownHash({known.x(), known.y()}, known.hash());
}

void WatchSession::ForEachChunk(absl::FunctionRef<void(Point)> visit) {
  const MutexLock lock(mutex_);
  tracker_.ForEachChunk(visit);
}

absl::Status WatchSession::Acknowledge(uint64_t sequence) {
  const MutexLock lock(mutex_);
  return window_.Acknowledge(sequence);
}

void WatchSession::Fail(const absl::Status& status) {
  const MutexLock lock(mutex_);
  status_.Update(status);
}

size_t WatchSession::CountChunks() {
  const MutexLock lock(mutex_);
  return tracker_.chunk_count();
}

Stream::PullResult WatchSession::Pull() {
  bool must_load = false;
  Stream::PullResult result = BuildNextResponse(must_load);
  if (must_load) SubmitJob(&WatchSession::LoadBatch);
  return result;
}

// A queued job must not keep the views of a call that has ended in memory.
void WatchSession::SubmitJob(void (WatchSession::*job)()) {
  dependencies_.workers.Submit(call_, Priority::kPlayer,
                               [weak = weak_from_this(), job] {
                                 if (const auto self = weak.lock())
                                   std::invoke(job, *self);
                               });
}

Stream::PullResult WatchSession::BuildNextResponse(bool& must_load) {
  const MutexLock lock(mutex_);
  wake_pending_ = false;
  status_.Update(call_->principal().CheckNotExpired(Principal::Clock::now()));
  if (!status_.ok())
    return {.kind = Stream::PullResult::Kind::kEnd, .status = status_};
  const size_t available_bytes = window_.GetAvailableBytes();
  if (revalidation_count_ > 0 ||
      available_bytes < WatchResponseBuilder::kOverheadBytes)
    return {};

  WatchResponseBuilder response(std::min(max_message_bytes_, available_bytes),
                                window_.all_acknowledged());
  if (tracker_.WritePatches(response) && !loading_) {
    must_load = loading_ = !tracker_.PrepareBatch(
        [&](Point chunk) { return reader_.Find(chunk); });
    if (!loading_) tracker_.WriteChunks(response);
  }
  const Clock::time_point now = Clock::now();
  if (response.empty() && now - last_message_time_.load() < heartbeat_interval_)
    return {};
  last_message_time_ = now;
  if (response.has_complete_look())
    dependencies_.view_latency.Record(now - views_set_time_);
  std::string bytes = std::move(response).Finish(window_.next_sequence());
  window_.RecordSend(bytes.size());
  return {.kind = Stream::PullResult::Kind::kMessage,
          .message = std::move(bytes)};
}

// Selects each chunk just before loading it, so that new views or a
// cancellation discard the rest of the batch.
void WatchSession::LoadBatch() {
  for (size_t remaining = ViewTracker::kBatchSize;
       remaining > 0 && !call_->should_stop(); --remaining) {
    std::optional<Point> position;
    {
      const MutexLock lock(mutex_);
      if (status_.ok()) position = tracker_.BeginNextLoad();
    }
    if (!position) break;
    if (ThreadPool::TryYield()) return;
    absl::StatusOr<ChunkPtr> chunk = reader_.Load(*position);
    if (call_->should_stop() || ThreadPool::WillRunAgain()) return;
    // A chunk that another replica wrote after UpdateWorld may be read before
    // this replica has seen the new recipe.
    if (IsRecipeUpdatedError(chunk.status())) chunk = NewerRecipeError();
    const MutexLock lock(mutex_);
    status_.Update(chunk.status());
    if (chunk.ok()) tracker_.OnChunkLoaded(*position, *std::move(chunk));
  }
  {
    const MutexLock lock(mutex_);
    loading_ = false;
  }
  WakeUnlessPending();
}

// A pending wake may already have passed ConsumeTurn(), so it is not enough.
void WatchSession::GrantTurn() {
  has_turn_ = true;
  call_->Wake();
}

void WatchSession::OnChunkChanged(const ChunkChangePtr& change) {
  {
    const MutexLock lock(mutex_);
    if (!tracker_.OnChunkChanged(change)) return;
  }
  WakeUnlessPending();
}

void WatchSession::Revalidate() {
  {
    const MutexLock lock(mutex_);
    // A job that has not started will see this change too.
    if (std::exchange(revalidation_queued_, true)) return;
    ++revalidation_count_;
  }
  SubmitJob(&WatchSession::RunRevalidation);
}

void WatchSession::RunRevalidation() {
  {
    const MutexLock lock(mutex_);
    revalidation_queued_ = false;
  }
  const absl::Status status = CheckWorld();
  if (ThreadPool::WillRunAgain()) return;
  {
    const MutexLock lock(mutex_);
    status_.Update(status);
    --revalidation_count_;
  }
  WakeUnlessPending();
}

absl::Status WatchSession::CheckWorld() const {
  TERRANE_ASSIGN_OR_RETURN(const WorldPtr current,
                           dependencies_.resolver.Resolve(ref_, *call_));
  if (current->saved() != world_->saved()) {
    if (world_->saved()->superseded()) return StaleWorldError(ref_.name());
    return WorldDeletedError();
  }
  if (current->generator().digest() == world_->generator().digest())
    return absl::OkStatus();
  return NewerRecipeError();
}

void WatchSession::OnTick(Clock::time_point now) {
  // A client that is reading receives at least one message per heartbeat
  // interval.
  const Clock::duration idle_time = now - last_message_time_.load();
  if (idle_time > heartbeat_interval_ + dependencies_.idle_timeout) {
    call_->Abort();
    return;
  }
  if (idle_time >= heartbeat_interval_ ||
      !call_->principal().CheckNotExpired(Principal::Clock::now()).ok()) {
    WakeUnlessPending();
  }
}

void WatchSession::WakeUnlessPending() {
  if (!wake_pending_.exchange(true)) call_->Wake();
}

}  // namespace terrane
