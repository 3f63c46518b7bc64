#ifndef TERRANE_SERVER_BASE_REQUESTER_H_
#define TERRANE_SERVER_BASE_REQUESTER_H_

#include <atomic>
#include <memory>

#include "absl/status/status.h"
#include "server/base/account.h"

namespace terrane {

// A call or connection on whose behalf the server spends time or memory.
// Thread-safe.
class Requester {
 public:
  virtual ~Requester() = default;

  const Account& account() const { return account_; }

  // True once the requester has ended or been evicted. Its remaining work must
  // then be skipped, and its leases released.
  bool should_stop() const {
    return should_stop_.load(std::memory_order_relaxed);
  }

  bool is_evicted() const { return evicted_.load(std::memory_order_relaxed); }

  // Ends the requester with `status`, so that another can have its share of a
  // quota. Never blocks.
  void Evict(const absl::Status& status) {
    should_stop_ = true;
    if (!evicted_.exchange(true)) OnEvicted(status);
  }

 protected:
  // Must not be called while another thread may read account().
  void set_account(const Account& account) { account_ = account; }

  void RequestStop() { should_stop_.store(true, std::memory_order_relaxed); }

 private:
  // Called at most once, on any thread, and possibly after the requester has
  // ended. It must not block, or release a lease synchronously.
  virtual void OnEvicted(const absl::Status& status) = 0;

  Account account_;
  std::atomic<bool> should_stop_ = false;
  std::atomic<bool> evicted_ = false;
};

using RequesterPtr = std::shared_ptr<Requester>;

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_REQUESTER_H_
