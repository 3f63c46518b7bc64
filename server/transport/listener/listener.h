#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_LISTENER_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_LISTENER_H_

#include <functional>
#include <memory>
#include <thread>

#include "absl/status/statusor.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/port_options.h"
#include "server/transport/listener/tracked_connection.h"

namespace terrane {

// Accepts TCP connections up to a limit. gRPC 1.51's own listener has no limit,
// and stops accepting permanently once the process runs out of file
// descriptors.
class Listener {
 public:
  using AcceptHandler = std::function<void(std::shared_ptr<TrackedConnection>)>;

  // A host name is resolved to one address, preferably IPv4. `options` must
  // outlive the listener.
  static absl::StatusOr<std::unique_ptr<Listener>> Bind(
      const PortOptions& options);
  Listener(const Listener&) = delete;
  ~Listener();

  int fd() const { return fd_; }
  Endpoint GetLocalEndpoint() const;

  // Must be called at most once. `on_accept` runs on the listener's thread, and
  // owns the connection's socket.
  void Start(AcceptHandler on_accept);

 private:
  Listener(const PortOptions& options, int fd) : options_(options), fd_(fd) {}

  // Returns false if the listener must pause before it accepts another.
  bool AcceptConnection(const AcceptHandler& on_accept) const;

  const PortOptions& options_;
  const int fd_;
  std::jthread thread_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_LISTENER_H_
