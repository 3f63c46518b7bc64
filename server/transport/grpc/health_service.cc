#include "server/transport/grpc/health_service.h"

#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"
#include "grpc/health/v1/health.pb.h"
#include "server/rpc/stream.h"

namespace terrane {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

std::string SerializeServingStatus(HealthCheckResponse::ServingStatus status) {
  HealthCheckResponse response;
  response.set_status(status);
  return response.SerializeAsString();
}

}  // namespace

class HealthService::WatchStream final : public Stream {
 public:
  WatchStream(HealthService& health, CallContextPtr call, bool service_is_known)
      : health_(health),
        call_(std::move(call)),
        service_is_known_(service_is_known) {
    const MutexLock lock(health_.mutex_);
    health_.watch_calls_.insert(call_);
  }

  ~WatchStream() override {
    const MutexLock lock(health_.mutex_);
    health_.watch_calls_.erase(call_);
  }

  PullResult Pull() override {
    if (!health_.IsServing()) {
      return {PullResult::Kind::kLastMessage,
              SerializeServingStatus(HealthCheckResponse::NOT_SERVING)};
    }
    if (std::exchange(reported_, true)) return {};
    return {PullResult::Kind::kMessage,
            SerializeServingStatus(service_is_known_
                                       ? HealthCheckResponse::SERVING
                                       : HealthCheckResponse::SERVICE_UNKNOWN)};
  }

 private:
  HealthService& health_;
  CallContextPtr call_;
  bool service_is_known_;
  bool reported_ = false;
};

HealthService::HealthService(const std::vector<Method>& methods,
                             std::function<bool()> is_ready)
    : is_ready_(std::move(is_ready)) {
  for (const Method& method : methods) {
    services_.emplace(method.descriptor->service()->full_name());
  }
}

std::vector<Method> HealthService::MakeMethods() {
  // NOLINTBEGIN(performance-unnecessary-value-param): a handler's signature.
  const auto check = [](HealthService& health, const CallContextPtr&,
                        HealthCheckRequest request) -> StreamOr {
    if (!health.services_.contains(request.service())) {
      return absl::NotFoundError(
          Format("unknown service \"{}\"", request.service()));
    }
    return MakeReplyStream(SerializeServingStatus(
        health.IsServing() ? HealthCheckResponse::SERVING
                           : HealthCheckResponse::NOT_SERVING));
  };
  const auto watch = [](HealthService& health, const CallContextPtr& call,
                        HealthCheckRequest request) -> StreamOr {
    return std::make_unique<WatchStream>(
        health, call, health.services_.contains(request.service()));
  };
  // NOLINTEND(performance-unnecessary-value-param)
  return {MakeMethod("grpc.health.v1.Health.Check", *this, +check),
          MakeMethod("grpc.health.v1.Health.Watch", *this, +watch)};
}

void HealthService::Drain() {
  const MutexLock lock(mutex_);
  draining_ = true;
  for (const CallContextPtr& watch_call : watch_calls_) watch_call->Wake();
}

bool HealthService::IsServing() {
  const MutexLock lock(mutex_);
  return !draining_ && is_ready_();
}

}  // namespace terrane
