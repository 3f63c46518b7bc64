#ifndef TERRANE_SERVER_TRANSPORT_HTTP_WEB_SOCKET_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_WEB_SOCKET_H_

#include "server/rpc/method.h"
#include "server/transport/http/http_server_context.h"
#include "server/transport/http/io_thread.h"
#include "server/transport/http/messages.h"
#include "server/transport/http/socket.h"
#include "server/transport/listener/ip_address.h"

namespace terrane::http {

// Accepts `upgrade`, and runs one bidirectional streaming call on the
// WebSocket. Must be called on `io_thread`.
void ServeWebSocket(HttpServerContext& server, IoThread& io_thread,
                    Socket socket, const Method& method, const Request& upgrade,
                    const IpAddress& client);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_WEB_SOCKET_H_
