#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_PORT_OPTIONS_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_PORT_OPTIONS_H_

#include <chrono>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/transport/listener/trusted_proxies.h"

namespace terrane {

class ConnectionLimit;

// A certificate chain and its private key, in PEM.
struct TlsIdentity {
  std::string certificates;
  std::string key;

  friend bool operator==(const TlsIdentity&, const TlsIdentity&) = default;
};

// The options of a listening port, for either transport.
struct PortOptions {
  std::string address;  // HOST:PORT.
  std::optional<TlsIdentity> tls;
  int thread_count = 1;
  // How long the server waits for a client in each step of a call.
  std::chrono::seconds idle_timeout;
  // The memory limit for connections and their buffers.
  size_t memory_bytes = 0;
  // The largest request that any method accepts.
  size_t max_request_bytes = 0;
  TrustedProxies trusted_proxies;
  // Shared by all ports. It must outlive them.
  ConnectionLimit* connection_limit = nullptr;
  // Fails unless the `authorization` header has the admin token.
  std::function<absl::Status(std::optional<std::string_view> authorization)>
      check_admin_token;
  // While this returns false, the gRPC health service reports NOT_SERVING.
  std::function<bool()> is_ready = [] { return true; };
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_PORT_OPTIONS_H_
