#include "server/transport/http/socket.h"

#include <unistd.h>

#include <string>
#include <tuple>

#include "common/format.h"
#include "server/transport/listener/socket_handle.h"

namespace terrane::http {

absl::StatusOr<std::shared_ptr<TlsContext>> CreateTlsContext(
    const TlsIdentity& identity) {
  auto context = std::make_shared<TlsContext>(TlsContext::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  ErrorCode error;
  const auto make_error = [&](const char* description) {
    return absl::InvalidArgumentError(
        Format("{}: {}", description, error.message()));
  };
  if (context->use_certificate_chain(boost::asio::buffer(identity.certificates),
                                     error))
    return make_error("the TLS certificate is not valid PEM");
  // OpenSSL would otherwise ask for an encrypted key's password on the
  // terminal.
  context->set_password_callback([](auto...) { return std::string(); });
  if (context->use_private_key(boost::asio::buffer(identity.key),
                               TlsContext::pem, error))
    return make_error(
        "the TLS key is not the certificate's key in unencrypted PEM");
  // use_private_key() accepts a key of a different algorithm than the
  // certificate's.
  if (SSL_CTX_check_private_key(context->native_handle()) != 1)
    return absl::InvalidArgumentError("the TLS key is not the certificate's");
  return context;
}

Socket::Socket(boost::asio::io_context& context,
               std::shared_ptr<TrackedConnection> connection,
               std::shared_ptr<TlsContext> tls)
    : connection_(std::move(connection)),
      tls_context_(std::move(tls)),
      tcp_(std::make_unique<Tcp>(context)) {
  const int descriptor = connection_->socket().descriptor();
  // The address family affects only the calls that return an address.
  ErrorCode error;
  if (tcp_->assign(boost::asio::ip::tcp::v6(), descriptor, error))
    close(descriptor);
  if (tls_context_ != nullptr) {
    tls_ =
        std::make_unique<boost::beast::ssl_stream<Tcp&>>(*tcp_, *tls_context_);
  }
}

void Socket::Abort() {
  if (tcp_->is_open()) DiscardUnsentDataOnClose(tcp_->native_handle());
  Close();
}

void Socket::Close() {
  ErrorCode ignored;
  std::ignore = tcp_->close(ignored);
}

void Socket::ShutdownSend() {
  ErrorCode ignored;
  std::ignore = tcp_->shutdown(Tcp::shutdown_send, ignored);
}

}  // namespace terrane::http
