#ifndef TERRANE_SERVER_SERVICE_SERVICE_H_
#define TERRANE_SERVER_SERVICE_SERVICE_H_

#include <chrono>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/metrics_snapshot.h"
#include "server/service/service_options.h"

namespace terrane {

namespace store {
class Store;
}  // namespace store

// The terrane.v1 API, independent of any transport. It must outlive the streams
// that its methods return.
class Service {
 public:
  // Fails if the recipe directory, the store or the admin token is unusable.
  static absl::StatusOr<std::unique_ptr<Service>> Create(
      const ServiceOptions& options);
  // Uses `store`, which may be null, instead of opening one.
  static absl::StatusOr<std::unique_ptr<Service>> Create(
      const ServiceOptions& options, std::unique_ptr<store::Store> store);
  ~Service();

  const std::vector<Method>& methods() const { return methods_; }
  // Fails with UNAUTHENTICATED or PERMISSION_DENIED unless the `authorization`
  // header has the admin token.
  absl::Status CheckAdminToken(
      std::optional<std::string_view> authorization) const;

  bool IsStoreReachable() const;
  // False until the store has been reachable once.
  bool HasReachedStore() const;
  MetricsSnapshot CollectMetrics() const;

  // Fails new calls and all streams with UNAVAILABLE, and waits for the unary
  // calls in progress, including edits. Returns false if `deadline` passes.
  bool Drain(std::chrono::system_clock::time_point deadline);

 private:
  struct Components;

  Service(std::unique_ptr<Components> components,
          const ServiceOptions& options);

  std::unique_ptr<Components> components_;
  std::vector<Method> methods_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SERVICE_H_
