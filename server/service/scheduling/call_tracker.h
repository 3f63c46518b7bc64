#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_CALL_TRACKER_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_CALL_TRACKER_H_

#include <atomic>
#include <map>
#include <string>

#include "google/protobuf/descriptor.h"
#include "server/rpc/method.h"
#include "server/rpc/metrics.h"
#include "server/rpc/metrics_snapshot.h"
#include "server/service/scheduling/reply_budget.h"

namespace terrane {

// Records the metrics of every call, charges its replies to the budget, and
// ends calls when the server drains.
class CallTracker {
 public:
  explicit CallTracker(ReplyBudget& reply_budget)
      : reply_budget_(reply_budget) {}

  // Returns `method` with tracking added. Must be called before any call
  // starts.
  Method TrackMethod(Method method);

  // Fails new calls with UNAVAILABLE, and each stream at its next pull.
  void Drain() { draining_ = true; }
  bool HasUnaryCallInProgress() const;

  std::map<std::string, MethodMetricsSnapshot> GetSnapshot() const;

 private:
  class TrackedStream;

  ReplyBudget& reply_budget_;

  std::map<const google::protobuf::MethodDescriptor*, MethodMetrics> metrics_;
  std::atomic<bool> draining_ = false;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_CALL_TRACKER_H_
