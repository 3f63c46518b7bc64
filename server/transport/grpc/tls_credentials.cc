#include "server/transport/grpc/tls_credentials.h"

#include <string>
#include <type_traits>

#include "grpc/grpc.h"

namespace terrane {
namespace {

// These wrap credentials of the C API, since the C++ API has no certificate
// callback. In current versions of gRPC, the base class does that itself.
template <typename Base>
class CoreCredentials final : public Base {
 public:
  explicit CoreCredentials(grpc_server_credentials* credentials)
      : Base(credentials) {}
};

template <typename Base>
  requires std::is_abstract_v<Base>
class CoreCredentials<Base> final : public Base {
 public:
  explicit CoreCredentials(grpc_server_credentials* credentials)
      : credentials_(credentials) {}
  ~CoreCredentials() override { grpc_server_credentials_release(credentials_); }

  // The service authorizes calls itself, so it never sets a processor.
  void SetAuthMetadataProcessor(
      const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {}

 private:
  int AddPortToServer(const std::string& address,
                      grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_);
  }

  grpc_server_credentials* const credentials_;
};

}  // namespace

void TlsCredentialsSource::SetIdentity(const TlsIdentity& identity) {
  const MutexLock lock(mutex_);
  pending_identity_ = identity;
}

std::shared_ptr<grpc::ServerCredentials>
TlsCredentialsSource::MakeCredentials() {
  return std::make_shared<CoreCredentials<grpc::ServerCredentials>>(
      grpc_ssl_server_credentials_create_with_options(
          grpc_ssl_server_credentials_create_options_using_config_fetcher(
              GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, FetchConfig, this)));
}

grpc_ssl_certificate_config_reload_status TlsCredentialsSource::FetchConfig(
    void* source, grpc_ssl_server_certificate_config** config) {
  auto& self = *static_cast<TlsCredentialsSource*>(source);
  const MutexLock lock(self.mutex_);
  if (!self.pending_identity_)
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
  const grpc_ssl_pem_key_cert_pair pair = {
      .private_key = self.pending_identity_->key.c_str(),
      .cert_chain = self.pending_identity_->certificates.c_str()};
  // Debian's gRPC asserts that there are root certificates. They are unused,
  // because no client certificate is requested.
  *config =
      grpc_ssl_server_certificate_config_create(pair.cert_chain, &pair, 1);
  self.pending_identity_.reset();
  return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
}

}  // namespace terrane
