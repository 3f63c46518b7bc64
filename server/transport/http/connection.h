#ifndef TERRANE_SERVER_TRANSPORT_HTTP_CONNECTION_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_CONNECTION_H_

#include "server/transport/http/http_server_context.h"
#include "server/transport/http/io_thread.h"
#include "server/transport/http/socket.h"

namespace terrane::http {

// Serves HTTP/1.1 requests on a new connection. Must be called on `io_thread`.
void ServeConnection(HttpServerContext& server, IoThread& io_thread,
                     Socket socket);

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_CONNECTION_H_
