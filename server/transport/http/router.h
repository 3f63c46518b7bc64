#ifndef TERRANE_SERVER_TRANSPORT_HTTP_ROUTER_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_ROUTER_H_

#include <variant>

#include "server/rpc/method.h"
#include "server/transport/http/connect_call.h"
#include "server/transport/http/http_server_context.h"
#include "server/transport/http/messages.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/trusted_proxies.h"

namespace terrane::http {

// A request to run `method` over a WebSocket.
struct WebSocketUpgrade {
  const Method* method;
};

// Returns the client that sent `request` over a connection from `peer`.
TrustedProxies::Client FindClient(const HttpServerContext& server,
                                  const Request& request,
                                  const IpAddress& peer);

// Routes a request by its header alone. A page or an error is returned as a
// complete Response.
std::variant<Response, ConnectCall, WebSocketUpgrade> RouteRequest(
    const HttpServerContext& server, const Request& request,
    const TrustedProxies::Client& client);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_ROUTER_H_
