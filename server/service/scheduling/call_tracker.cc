#include "server/service/scheduling/call_tracker.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"
#include "common/overload.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/limits.h"

namespace terrane {
namespace {

absl::Status ShuttingDownError() {
  return absl::UnavailableError("the server is shutting down; call again");
}

}  // namespace

class CallTracker::TrackedStream final : public ForwardingStream {
 public:
  using Clock = std::chrono::steady_clock;

  TrackedStream(std::unique_ptr<Stream> inner, CallTracker& tracker,
                CallContextPtr call, MethodMetrics& metrics,
                Clock::time_point start_time, bool is_unary)
      : ForwardingStream(std::move(inner)),
        tracker_(tracker),
        call_(std::move(call)),
        metrics_(metrics),
        start_time_(start_time),
        is_unary_(is_unary) {}
  ~TrackedStream() override {
    metrics_.RecordEnd(call_->is_evicted() ? absl::StatusCode::kUnavailable
                                           : code_);
  }

  PullResult Pull() override {
    PullResult result = is_unary_ ? PullUnary() : PullStreaming();
    if (result.kind == PullResult::Kind::kWait) return result;
    if (result.kind != PullResult::Kind::kMessage) code_ = result.status.code();
    // Only successful replies are timed: fast rejections would skew the
    // histogram.
    if (start_time_ && result.has_message())
      metrics_.RecordFirstReply(Clock::now() - *std::exchange(start_time_, {}));
    return result;
  }

 private:
  // A unary call may finish during a drain. Its reply exists before the pull,
  // so waiting for the budget would save no memory.
  PullResult PullUnary() {
    PullResult result = ForwardingStream::Pull();
    // A reply with a guard is charged to another quota.
    if (result.message.size() <= kSmallReplyBytes || result.send_guard)
      return result;
    if (!tracker_.reply_budget_.HasCapacity(*call_)) {
      return {.kind = PullResult::Kind::kEnd,
              .status = OverloadedError(Format(
                  "the server is at its limit of {} bytes of unsent replies, "
                  "and this connection has unread ones",
                  kMaxUnsentBytes))};
    }
    ChargeReply(result);
    return result;
  }

  PullResult PullStreaming() {
    unsent_lease_.reset();  // A transport pulls only after it has written.
    if (tracker_.draining_)
      return {.kind = PullResult::Kind::kEnd, .status = ShuttingDownError()};
    if (!tracker_.reply_budget_.HasCapacityOrWake(call_)) return {};
    PullResult result = ForwardingStream::Pull();
    ChargeReply(result);
    return result;
  }

  void ChargeReply(PullResult& result) {
    unsent_lease_ =
        tracker_.reply_budget_.Charge(*call_, result.message.capacity());
    // The stream is destroyed before its last message is written.
    if (unsent_lease_ && result.kind == PullResult::Kind::kLastMessage)
      result.send_guard = std::move(unsent_lease_);
  }

  CallTracker& tracker_;
  const CallContextPtr call_;
  MethodMetrics& metrics_;
  std::optional<Clock::time_point> start_time_;  // Reset by the first reply.
  const bool is_unary_;
  absl::StatusCode code_ = absl::StatusCode::kCancelled;
  ReplyBudget::Lease unsent_lease_;
};

Method CallTracker::TrackMethod(Method method) {
  method.start =
      [this, &metrics = metrics_[method.descriptor],
       is_unary = IsUnary(*method.descriptor), start = std::move(method.start)](
          const CallContextPtr& call, std::string_view request) -> StreamOr {
    const auto now = TrackedStream::Clock::now();
    // Record the start before reading `draining_`, so that a concurrent drain
    // either waits for this call or rejects it.
    metrics.RecordStart();
    StreamOr stream = draining_ ? ShuttingDownError() : start(call, request);
    if (stream.ok()) {
      return std::make_unique<TrackedStream>(*std::move(stream), *this, call,
                                             metrics, now, is_unary);
    }
    metrics.RecordEnd(stream.status().code());
    return stream;
  };
  return method;
}

bool CallTracker::HasUnaryCallInProgress() const {
  return std::ranges::any_of(metrics_, [](const auto& entry) {
    return IsUnary(*entry.first) && entry.second.GetSnapshot().in_progress > 0;
  });
}

std::map<std::string, MethodMetricsSnapshot> CallTracker::GetSnapshot() const {
  std::map<std::string, MethodMetricsSnapshot> calls;
  for (const auto& [method, metrics] : metrics_)
    calls.emplace(method->name(), metrics.GetSnapshot());
  return calls;
}

}  // namespace terrane
