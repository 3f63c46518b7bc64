#ifndef TERRANE_SERVER_SERVICE_WATCH_WATCH_STREAM_H_
#define TERRANE_SERVER_SERVICE_WATCH_WATCH_STREAM_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/limits.h"
#include "server/service/scheduling/timer_registry.h"
#include "server/service/watch/view_tracker.h"
#include "server/service/watch/watch_session.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/subscriber_registry.h"
#include "terrane/v1/watch_messages.pb.h"

namespace terrane {

// A token bucket on the total size of one call's views, which cost the
// transport thread time for each chunk. Views of a single player are exempt.
class ViewRateLimiter {
 public:
  absl::Status Consume(int64_t chunk_count);

 private:
  double balance_ = kMaxViewChunksPerSecond;
  std::chrono::steady_clock::time_point refill_time_ =
      std::chrono::steady_clock::now();
};

// The stream of a Watch call. It validates the client's requests, and keeps the
// session registered and subscribed to its views for the duration of the call.
class WatchStream final : public Stream {
 public:
  struct Dependencies {
    SubscriberRegistry& all_sessions;
    TimerRegistry& timers;
    Quota& chunk_quota;
  };

  WatchStream(const Dependencies& dependencies, WorldPtr world,
              std::shared_ptr<WatchSession> session, Quota::Lease call_lease);
  ~WatchStream() override;

  PullResult Pull() override;
  bool IsReadyForRequest() const override { return !deferred_request_; }
  void OnRequest(std::string_view bytes) override;

  // Applies the fields `acknowledged` and `look`.
  absl::Status ApplyRequest(const v1::WatchRequest& request);

 private:
  bool IsExpensive(const v1::WatchRequest& request) const;

  // Validates `look`, and charges it to the rate limiter.
  absl::StatusOr<std::vector<ViewTracker::View>> AdmitViews(
      const v1::Look& look);
  // Charges the chunks that the session tracks to the chunk quota.
  absl::Status UpdateChunkLease();
  void SetSubscribedCells(std::vector<Point> cells);

  const Dependencies dependencies_;
  WorldPtr world_;
  SubscriberRegistry* world_subscribers_;  // Null unless the world is saved.
  std::shared_ptr<WatchSession> session_;
  Quota::Lease call_lease_;
  Quota::Lease chunks_lease_;
  int64_t leased_chunk_count_ = 0;
  int64_t view_chunk_count_ = 0;  // Overlapping views are counted separately.
  ViewRateLimiter rate_limiter_;
  // A large look takes the transport thread a millisecond, so it waits for a
  // turn in the workers' queue, where the cost of its caller's chunks is known.
  std::unique_ptr<v1::WatchRequest> deferred_request_;
  std::vector<Point> subscribed_cells_;  // Sorted.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WATCH_WATCH_STREAM_H_
