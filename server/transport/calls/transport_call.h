#ifndef TERRANE_SERVER_TRANSPORT_CALLS_TRANSPORT_CALL_H_
#define TERRANE_SERVER_TRANSPORT_CALLS_TRANSPORT_CALL_H_

#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"
#include "server/rpc/stream.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/port_options.h"
#include "server/transport/listener/tracked_connection.h"

namespace terrane {

// The part of a call that both transports share: its relation to a connection
// and a client address. For the transport's thread only.
class TransportCall : public CallContext {
 public:
  using CallContext::CallContext;

  // Charges the call to `client`, and marks `connection` as in use until
  // DetachConnection().
  void AttachConnection(const PortOptions& port,
                        std::shared_ptr<TrackedConnection> connection,
                        const IpAddress& client);
  void DetachConnection() {
    if (connection_) std::exchange(connection_, nullptr)->EndCall();
  }

  // Fails if the connection is above the connection limit and cannot be
  // promoted, unless the call is the admin's.
  absl::Status CheckConnectionLimit(const PortOptions& port);

  // Charges a call that has not started to the admin, if it has the admin
  // token. Returns whether it has.
  bool TryChargeToAdmin(const PortOptions& port);

 protected:
  // Null unless attached.
  TrackedConnection* connection() const { return connection_.get(); }

  // `self` must point to this object.
  std::unique_ptr<Stream> StartMethod(const Method& method,
                                      const CallContextPtr& self,
                                      std::string_view request);

 private:
  std::shared_ptr<TrackedConnection> connection_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_CALLS_TRANSPORT_CALL_H_
