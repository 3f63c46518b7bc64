#ifndef TERRANE_SERVER_TRANSPORT_GRPC_LIBRARY_LOGS_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_LIBRARY_LOGS_H_

namespace terrane {

// Forwards the logs of gRPC and protobuf to spdlog, except the messages that
// any client can trigger, such as a failed TLS handshake.
void ForwardLibraryLogs();

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_LIBRARY_LOGS_H_
