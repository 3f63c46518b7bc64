#ifndef TERRANE_SERVER_RPC_QUOTA_H_
#define TERRANE_SERVER_RPC_QUOTA_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/base/requester.h"

namespace terrane {

// A limit on the concurrent use of a resource, shared fairly among accounts.
// One account may use all of it. When it is full, a request evicts the largest
// leases of an account that holds more than the requester's would. Thread-safe.
class Quota {
  struct Holding;
  struct Releaser {
    void operator()(Holding* holding) const;
  };

 public:
  // Releases its amount on destruction. It must not outlive the quota.
  using Lease = std::unique_ptr<Holding, Releaser>;

  // The strings must be literals.
  struct Options {
    int64_t limit;
    // Completes the error message "the server is at its limit of 5 ...".
    std::string_view unit;
    // The value of the Prometheus label `limit`. Alert rules match it, so it
    // must not change.
    std::string_view metric_label;
  };

  struct Usage {
    std::string_view metric_label;
    int64_t used;
    int64_t limit;
    uint64_t rejection_count;  // Includes evictions.
  };

  explicit Quota(const Options& options);
  ~Quota();

  // Returns an OverloadedError() if `amount` does not fit and nobody can be
  // evicted, or RESOURCE_EXHAUSTED if it exceeds the limit by itself. An
  // evicted lease stops counting at once, before its holder has released it.
  // The lease does not keep `holder` alive.
  absl::StatusOr<Lease> Acquire(const RequesterPtr& holder, int64_t amount = 1);

  // Counts a rejection that the owner made without calling Acquire().
  void RecordRejection();

  Usage GetUsage() const;

 private:
  class Ledger;
  std::unique_ptr<Ledger> ledger_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_QUOTA_H_
