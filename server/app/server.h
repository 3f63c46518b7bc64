#ifndef TERRANE_SERVER_APP_SERVER_H_
#define TERRANE_SERVER_APP_SERVER_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "server/app/certificate_reloader.h"
#include "server/app/resource_limits.h"
#include "server/service/service_options.h"
#include "server/transport/http/page.h"
#include "server/transport/listener/connection_limit.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace terrane {

class GrpcServer;
class HttpServer;
class Service;

struct ServerOptions {
  ServiceOptions service;
  // HOST:PORT. If empty, the server is in-process only, and treats every call
  // as the admin's.
  std::string grpc_address;
  // HOST:PORT, or empty for none. Needs `grpc_address`.
  std::string http_address;
  // HOST or HOST:PORT at which a container runtime publishes the HTTP port, or
  // empty. If it is loopback, the port is protected as if it were bound there.
  std::string published_http_address;
  // See OriginPolicy::Parse() and TrustedProxies::Parse().
  std::vector<std::string> allowed_origins;
  std::vector<std::string> trusted_proxies;
  // For TLS on both ports, or both empty.
  TlsFiles tls;
  int max_connections = 32768;
  // The memory available to the whole process, in bytes.
  uint64_t memory = UINT64_MAX;
  // How long Drain() waits for calls in progress.
  int drain_seconds = 8;

  // Sets the thread count, cache size and connection limit from `limits`.
  void ApplyResourceLimits(const ResourceLimits& limits);
};

// The service and its transports. The destructor calls Drain().
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(
      const ServerOptions& options);
  ~Server();

  int grpc_port() const;
  int http_port() const;
  // Only for a server with no `grpc_address`.
  std::shared_ptr<grpc::Channel> GetInProcessChannel();

  // Fails readiness checks, but continues to serve.
  void MarkNotReady();
  // Marks the server not ready, ends streams with UNAVAILABLE, completes the
  // unary calls in progress, and closes the ports. Returns false if
  // `drain_seconds` elapsed first.
  bool Drain();

 private:
  explicit Server(int drain_seconds);

  Pages MakePages();
  absl::StatusOr<Page> ServeMetrics(const PageRequest& request) const;
  absl::Status InstallTlsIdentity(const TlsIdentity& identity);

  const std::chrono::seconds drain_timeout_;
  std::atomic<bool> ready_ = true;
  ConnectionLimit connection_limit_;
  std::unique_ptr<Service> service_;
  // Declared after `service_`, so that they stop first.
  std::unique_ptr<GrpcServer> grpc_;
  std::unique_ptr<HttpServer> http_;
  std::jthread certificate_reloader_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_APP_SERVER_H_
