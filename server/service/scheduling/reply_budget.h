#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_REPLY_BUDGET_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_REPLY_BUDGET_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "server/base/mutex.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/service/scheduling/timer_registry.h"

namespace terrane {

// Bounds the memory of the replies that transports have pulled but not yet
// written. Above kMaxUnsentBytes, a connection that already has unsent replies
// gets no more; other connections are unaffected. Thread-safe.
class ReplyBudget final : private Timer {
  struct Releaser {
    uint64_t connection;
    size_t bytes;
    void operator()(ReplyBudget* budget) const {
      budget->Release(connection, bytes);
    }
  };

 public:
  using Lease = std::unique_ptr<ReplyBudget, Releaser>;

  explicit ReplyBudget(TimerRegistry& timers);
  ~ReplyBudget() override;

  // Whether `call` may produce another reply.
  bool HasCapacity(const CallContext& call) {
    return !is_full() || TryAdmit(call, nullptr);
  }

  // Like HasCapacity(), but after returning false it wakes `call` later.
  bool HasCapacityOrWake(const CallContextPtr& call) {
    return !is_full() || TryAdmit(*call, call);
  }

  // Returns null for a reply that is too small to be worth counting.
  Lease Charge(const CallContext& call, size_t bytes);

  Quota::Usage GetUsage() const;

 private:
  struct Connection {
    size_t unsent_bytes = 0;
    std::list<std::weak_ptr<CallContext>> waiting_calls;
  };

  bool is_full() const;
  bool TryAdmit(const CallContext& call, const CallContextPtr& waiter);
  void Release(uint64_t key, size_t bytes);
  void OnTick(Clock::time_point now) override;

  TimerRegistry& timers_;
  std::atomic<size_t> unsent_bytes_ = 0;
  std::atomic<uint64_t> rejection_count_ = 0;
  Mutex mutex_;
  absl::flat_hash_map<uint64_t, Connection> connections_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_REPLY_BUDGET_H_
