#include "server/service/watch/watch_stream.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/error_format.h"
#include "common/format.h"
#include "common/overload.h"
#include "common/status_macros.h"
#include "server/rpc/method.h"
#include "server/service/worlds/proto_geometry.h"

namespace terrane {
namespace {

void AppendSubscriptionCells(const Rect& chunks, std::vector<Point>& cells) {
  const Point first = SubscriberRegistry::GetCell({chunks.x, chunks.y});
  const Point last =
      SubscriberRegistry::GetCell({chunks.right() - 1, chunks.bottom() - 1});
  for (int64_t y = first.y; y <= last.y; ++y) {
    for (int64_t x = first.x; x <= last.x; ++x) cells.push_back({x, y});
  }
}

}  // namespace

absl::Status ViewRateLimiter::Consume(int64_t chunk_count) {
  if (chunk_count <= kFreeChunksPerWatch) return absl::OkStatus();
  const auto now = std::chrono::steady_clock::now();
  const std::chrono::duration<double> elapsed =
      now - std::exchange(refill_time_, now);
  balance_ = std::min(balance_ + (elapsed.count() * kMaxViewChunksPerSecond),
                      double{kMaxViewChunksPerSecond});
  balance_ -= static_cast<double>(chunk_count);
  if (balance_ >= 0) return absl::OkStatus();
  return OverloadedError(
      Format("`look` requests exceed the limit of {} chunks a second; "
             "send them less often",
             kMaxViewChunksPerSecond));
}

WatchStream::WatchStream(const Dependencies& dependencies, WorldPtr world,
                         std::shared_ptr<WatchSession> session,
                         Quota::Lease call_lease)
    : dependencies_(dependencies),
      world_(std::move(world)),
      world_subscribers_(world_->saved() ? &world_->saved()->subscribers()
                                         : nullptr),
      session_(std::move(session)),
      call_lease_(std::move(call_lease)) {
  dependencies_.timers.Add(*session_);
  dependencies_.all_sessions.Add(*session_);
  if (world_subscribers_ != nullptr) {
    world_subscribers_->Add(*session_);
    // The world may have changed since it was resolved.
    session_->Revalidate();
  }
}

WatchStream::~WatchStream() {
  dependencies_.timers.Remove(*session_);
  dependencies_.all_sessions.Remove(*session_);
  if (world_subscribers_ != nullptr) {
    world_subscribers_->Unsubscribe(*session_, subscribed_cells_);
    world_subscribers_->Remove(*session_);
  }
}

Stream::PullResult WatchStream::Pull() {
  if (deferred_request_ && session_->ConsumeTurn())
    session_->Fail(ApplyRequest(*std::exchange(deferred_request_, nullptr)));
  PullResult result = session_->Pull();
  // Sending unloads reduces the tracked chunks.
  if (leased_chunk_count_ > 0 && result.has_message())
    session_->Fail(UpdateChunkLease());
  return result;
}

void WatchStream::OnRequest(std::string_view bytes) {
  v1::WatchRequest request;
  absl::Status status = ParseRequest(bytes, kMaxWatchRequestBytes, request);
  if (status.ok() && request.has_start())
    status =
        absl::InvalidArgumentError("only the first request may have start");
  if (status.ok() && IsExpensive(request)) {
    deferred_request_ = std::make_unique<v1::WatchRequest>(std::move(request));
    session_->RequestTurn();
    return;
  }
  if (status.ok()) status = ApplyRequest(request);
  if (!status.ok()) session_->Fail(status);
}

bool WatchStream::IsExpensive(const v1::WatchRequest& request) const {
  constexpr int64_t kMaxCheapChunks = 512;
  if (!request.has_look()) return false;
  int64_t chunk_count = 0;
  for (const v1::View& view : request.look().views()) {
    const int64_t side =
        (2 * std::min<int64_t>(view.radius(), kMaxViewRadius)) + 1;
    chunk_count += side * side;
  }
  return std::max(chunk_count, view_chunk_count_) > kMaxCheapChunks;
}

absl::Status WatchStream::ApplyRequest(const v1::WatchRequest& request) {
  TERRANE_RETURN_IF_ERROR(session_->Acknowledge(request.acknowledged()));
  if (!request.has_look()) return absl::OkStatus();
  TERRANE_ASSIGN_OR_RETURN(const std::vector<ViewTracker::View> views,
                           AdmitViews(request.look()));
  if (world_subscribers_ == nullptr) {
    session_->SetViews(request.look(), views);
    return UpdateChunkLease();
  }

  // Subscribe to the new cells before any of their chunks can be read, so that
  // no change is missed. Afterward, keep only the cells of tracked chunks.
  std::vector<Point> cells = subscribed_cells_;
  for (const ViewTracker::View& view : views)
    AppendSubscriptionCells(view.chunks, cells);
  SetSubscribedCells(std::move(cells));
  session_->SetViews(request.look(), views);
  cells = {};
  session_->ForEachChunk([&](Point chunk) {
    cells.push_back(SubscriberRegistry::GetCell(chunk));
  });
  SetSubscribedCells(std::move(cells));
  return UpdateChunkLease();
}

absl::StatusOr<std::vector<ViewTracker::View>> WatchStream::AdmitViews(
    const v1::Look& look) {
  TERRANE_RETURN_IF_ERROR(
      CheckRange("the number of views", look.views_size(), 0, kMaxViews));
  std::vector<ViewTracker::View> views;
  int64_t chunk_count = 0;
  for (const v1::View& view : look.views()) {
    TERRANE_RETURN_IF_ERROR(
        CheckRange("radius", view.radius(), 0, kMaxViewRadius));
    const Point center = ToPoint(view);
    const Rect clipped = Rect::FromPoint(center)
                             .Expand(view.radius())
                             .Intersect(world_->chunk_bounds());
    if (clipped.empty()) continue;
    chunk_count += clipped.width * clipped.height;
    views.push_back({center, clipped});
  }
  TERRANE_RETURN_IF_ERROR(CheckRange("the number of chunks in all views",
                                     chunk_count, 0, kMaxChunksInViews));
  // Discarding large views costs as much as setting them.
  TERRANE_RETURN_IF_ERROR(rate_limiter_.Consume(
      std::max(chunk_count, std::exchange(view_chunk_count_, chunk_count))));
  return views;
}

absl::Status WatchStream::UpdateChunkLease() {
  const int64_t amount = std::max<int64_t>(
      static_cast<int64_t>(session_->CountChunks()) - kFreeChunksPerWatch, 0);
  if (std::exchange(leased_chunk_count_, amount) == amount)
    return absl::OkStatus();
  chunks_lease_.reset();
  TERRANE_ASSIGN_OR_RETURN(chunks_lease_, dependencies_.chunk_quota.Acquire(
                                              session_->call(), amount));
  return absl::OkStatus();
}

void WatchStream::SetSubscribedCells(std::vector<Point> cells) {
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  std::vector<Point> added;
  std::vector<Point> removed;
  std::ranges::set_difference(cells, subscribed_cells_,
                              std::back_inserter(added));
  std::ranges::set_difference(subscribed_cells_, cells,
                              std::back_inserter(removed));
  world_subscribers_->Subscribe(*session_, added);
  world_subscribers_->Unsubscribe(*session_, removed);
  subscribed_cells_.assign(cells.begin(), cells.end());
}

}  // namespace terrane
