#ifndef TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/transport/listener/port_options.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace terrane {

// Serves a list of methods over gRPC, with health and reflection.
class GrpcServer {
 public:
  // Binds the port, but accepts no connection until StartAccepting(). With an
  // empty address it opens no port, and treats every call, which can only come
  // from this process, as the admin's.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(
      const std::vector<Method>& methods, const PortOptions& options);
  ~GrpcServer();

  void StartAccepting();
  // New connections use `identity`. The port must have started with TLS.
  void SetTlsIdentity(const TlsIdentity& identity);
  // Makes the health service report NOT_SERVING.
  void ReportNotServing();
  // Closes the port, lets calls in progress run until `deadline`, and cancels
  // the rest.
  void Stop(std::chrono::system_clock::time_point deadline);

  // The bound port, which the kernel chooses if the address has port 0.
  int port() const;
  Quota::Usage GetIdleStreamUsage() const;
  std::shared_ptr<grpc::Channel> GetInProcessChannel();

 private:
  struct State;
  explicit GrpcServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_GRPC_SERVER_H_
