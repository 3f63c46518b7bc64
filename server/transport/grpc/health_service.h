#ifndef TERRANE_SERVER_TRANSPORT_GRPC_HEALTH_SERVICE_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_HEALTH_SERVICE_H_

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "server/base/mutex.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"

namespace terrane {

// The standard grpc.health.v1.Health service. gRPC's own implementation uses
// the callback API, whose threads would poll in addition to ours, and has no
// descriptor for reflection.
class HealthService {
 public:
  // Reports on the services of `methods`, and on "", which means the whole
  // server. They are NOT_SERVING while `is_ready` returns false.
  HealthService(const std::vector<Method>& methods,
                std::function<bool()> is_ready);

  std::vector<Method> MakeMethods();

  // Reports NOT_SERVING from now on, and ends the open Watch calls with that
  // status.
  void Drain();

 private:
  class WatchStream;

  bool IsServing();

  const std::function<bool()> is_ready_;
  std::set<std::string> services_ = {""};
  Mutex mutex_;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  std::set<CallContextPtr> watch_calls_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_HEALTH_SERVICE_H_
