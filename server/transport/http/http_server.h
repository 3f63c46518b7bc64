#ifndef TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_

#include <chrono>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/transport/http/origin_policy.h"
#include "server/transport/http/page.h"
#include "server/transport/listener/port_options.h"

namespace terrane {

// Serves a list of methods over the Connect protocol and WebSockets, and a set
// of pages.
class HttpServer {
 public:
  // Binds the port, but accepts no connection until StartAccepting(). If
  // it binds a loopback address, it tells `origin_policy` so.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(
      const std::vector<Method>& methods, Pages pages,
      OriginPolicy origin_policy, const PortOptions& options);
  ~HttpServer();

  void StartAccepting();
  // New connections use `identity`, unless it is invalid. Thread-safe.
  absl::Status SetTlsIdentity(const TlsIdentity& identity);
  int port() const;
  Quota::Usage GetRequestBufferUsage() const;

  // Closes the port and idle connections, lets calls in progress run until
  // `deadline`, and aborts the rest.
  void Stop(std::chrono::system_clock::time_point deadline);

 private:
  struct State;
  explicit HttpServer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_HTTP_SERVER_H_
