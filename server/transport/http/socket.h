#ifndef TERRANE_SERVER_TRANSPORT_HTTP_SOCKET_H_
#define TERRANE_SERVER_TRANSPORT_HTTP_SOCKET_H_

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/beast/ssl/ssl_stream.hpp>
#include <boost/beast/websocket/teardown.hpp>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "server/transport/listener/port_options.h"
#include "server/transport/listener/tracked_connection.h"

namespace terrane::http {

using ErrorCode = boost::system::error_code;
using TlsContext = boost::asio::ssl::context;

// An error names the certificate or the key, and the cause.
absl::StatusOr<std::shared_ptr<TlsContext>> CreateTlsContext(
    const TlsIdentity& identity);

// A TCP connection with optional TLS, as one Beast stream type. Beast's
// concepts require the lower-case names.
class Socket {
 public:
  using executor_type = boost::asio::io_context::executor_type;
  using Tcp =
      boost::asio::basic_stream_socket<boost::asio::ip::tcp, executor_type>;

  // Owns the socket of `connection`. `tls` may be null.
  Socket(boost::asio::io_context& context,
         std::shared_ptr<TrackedConnection> connection,
         std::shared_ptr<TlsContext> tls);

  const std::shared_ptr<TrackedConnection>& connection() const {
    return connection_;
  }

  executor_type get_executor() { return tcp_->get_executor(); }
  Tcp& next_layer() { return *tcp_; }

  // Completes pending operations with an error.
  void Close();
  // Like Close(), but resets the connection, which frees its buffers.
  void Abort();
  // Half-closes the connection.
  void ShutdownSend();

  template <typename Handler>
  void Handshake(Handler handler) {
    if (tls_) {
      tls_->async_handshake(boost::asio::ssl::stream_base::server,
                            std::move(handler));
    } else {
      handler(ErrorCode());
    }
  }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (tls_) {
      tls_->async_read_some(buffers, std::forward<Handler>(handler));
    } else {
      tcp_->async_read_some(buffers, std::forward<Handler>(handler));
    }
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (tls_) {
      tls_->async_write_some(buffers, std::forward<Handler>(handler));
    } else {
      tcp_->async_write_some(buffers, std::forward<Handler>(handler));
    }
  }

  // Skips the TLS shutdown: the WebSocket closing handshake already detects
  // truncation.
  template <typename Handler>
  friend void async_teardown(boost::beast::role_type role, Socket& socket,
                             Handler&& handler) {
    boost::beast::websocket::async_teardown(role, *socket.tcp_,
                                            std::forward<Handler>(handler));
  }

 private:
  std::shared_ptr<TrackedConnection> connection_;
  std::shared_ptr<TlsContext> tls_context_;
  std::unique_ptr<Tcp> tcp_;
  std::unique_ptr<boost::beast::ssl_stream<Tcp&>> tls_;
};

}  // namespace terrane::http

#endif  // TERRANE_SERVER_TRANSPORT_HTTP_SOCKET_H_
