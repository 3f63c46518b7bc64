#include "server/service/scheduling/reply_budget.h"

#include <utility>
#include <vector>

#include "absl/hash/hash.h"
#include "server/service/limits.h"

namespace terrane {
namespace {

// A proxy multiplexes many addresses on one connection. The account is not the
// key, because one connection can use any number of tokens.
uint64_t GetConnectionKey(const CallContext& call) {
  return absl::HashOf(call.peer().address, call.peer().connection);
}

void WakeCalls(const std::vector<std::weak_ptr<CallContext>>& calls) {
  for (const std::weak_ptr<CallContext>& weak : calls) {
    if (const CallContextPtr call = weak.lock()) call->Wake();
  }
}

}  // namespace

ReplyBudget::ReplyBudget(TimerRegistry& timers) : timers_(timers) {
  timers_.Add(*this);
}

ReplyBudget::~ReplyBudget() { timers_.Remove(*this); }

bool ReplyBudget::is_full() const {
  return unsent_bytes_.load(std::memory_order_relaxed) >= kMaxUnsentBytes;
}

bool ReplyBudget::TryAdmit(const CallContext& call,
                           const CallContextPtr& waiter) {
  const MutexLock lock(mutex_);
  const auto found = connections_.find(GetConnectionKey(call));
  if (found == connections_.end() ||
      found->second.unsent_bytes < kGuaranteedUnsentBytes)
    return true;
  if (waiter == nullptr) {
    ++rejection_count_;
  } else {
    found->second.waiting_calls.push_back(waiter);
  }
  return false;
}

ReplyBudget::Lease ReplyBudget::Charge(const CallContext& call, size_t bytes) {
  if (bytes <= kSmallReplyBytes) return nullptr;
  const uint64_t key = GetConnectionKey(call);
  const MutexLock lock(mutex_);
  connections_[key].unsent_bytes += bytes;
  unsent_bytes_ += bytes;
  return {this, {key, bytes}};
}

void ReplyBudget::Release(uint64_t key, size_t bytes) {
  std::vector<std::weak_ptr<CallContext>> woken;
  {
    const MutexLock lock(mutex_);
    unsent_bytes_ -= bytes;
    const auto found = connections_.find(key);
    auto& [connection_bytes, waiting_calls] = found->second;
    connection_bytes -= bytes;
    // One call replaces the written reply. If that was the last, no other
    // release would follow, so all calls are woken.
    while (!waiting_calls.empty() && (woken.empty() || connection_bytes == 0)) {
      woken.push_back(std::move(waiting_calls.front()));
      waiting_calls.pop_front();
    }
    if (connection_bytes == 0) connections_.erase(found);
  }
  WakeCalls(woken);
}

// Other connections may have freed the budget, and a call that Release() woke
// may have had nothing to send.
void ReplyBudget::OnTick(Clock::time_point /*now*/) {
  std::vector<std::weak_ptr<CallContext>> woken;
  {
    const MutexLock lock(mutex_);
    for (auto& [key, connection] : connections_)
      woken.append_range(std::exchange(connection.waiting_calls, {}));
  }
  WakeCalls(woken);
}

Quota::Usage ReplyBudget::GetUsage() const {
  return {"bytes of unsent replies", static_cast<int64_t>(unsent_bytes_.load()),
          kMaxUnsentBytes, rejection_count_};
}

}  // namespace terrane
