#include "server/transport/calls/transport_call.h"

#include <chrono>
#include <utility>

#include "common/format.h"
#include "common/overload.h"
#include "server/transport/listener/connection_limit.h"

namespace terrane {

void TransportCall::AttachConnection(
    const PortOptions& port, std::shared_ptr<TrackedConnection> connection,
    const IpAddress& client) {
  set_peer({.address = client.GetClientKey(), .connection = connection->id()});
  port.connection_limit->BeginCall(*connection, client);
  connection_ = std::move(connection);
}

absl::Status TransportCall::CheckConnectionLimit(const PortOptions& port) {
  ConnectionLimit& limit = *port.connection_limit;
  // The admin is checked first, so that a short call evicts nobody.
  if (!connection_->is_in_reserve() || TryChargeToAdmin(port) ||
      limit.TryPromote(*connection_))
    return absl::OkStatus();
  limit.RecordRejection();
  return OverloadedError(
      Format("the server is at its limit of {} connections", limit.limit()),
      std::chrono::seconds(2));
}

bool TransportCall::TryChargeToAdmin(const PortOptions& port) {
  if (!port.check_admin_token(GetAuthorization()).ok()) return false;
  set_account(Account::ForAdmin(connection_->id()));
  connection_->RaisePrivilege(TrackedConnection::Privilege::kAdmin);
  return true;
}

std::unique_ptr<Stream> TransportCall::StartMethod(const Method& method,
                                                   const CallContextPtr& self,
                                                   std::string_view request) {
  using enum TrackedConnection::Privilege;
  std::unique_ptr<Stream> stream = UnwrapStream(method.start(self, request));
  if (connection_ && principal().role != Principal::Role::kAnonymous)
    connection_->RaisePrivilege(is_admin() ? kAdmin : kTokenHolder);
  return stream;
}

}  // namespace terrane
