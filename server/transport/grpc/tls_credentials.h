#ifndef TERRANE_SERVER_TRANSPORT_GRPC_TLS_CREDENTIALS_H_
#define TERRANE_SERVER_TRANSPORT_GRPC_TLS_CREDENTIALS_H_

#include <memory>
#include <optional>

#include "grpc/grpc_security.h"
#include "grpcpp/security/server_credentials.h"
#include "server/base/mutex.h"
#include "server/transport/listener/port_options.h"

namespace terrane {

// Supplies a gRPC server with a certificate that can be replaced. gRPC's own
// file watcher would install a certificate that does not match its key.
// Thread-safe.
class TlsCredentialsSource {
 public:
  // New connections use `identity`.
  void SetIdentity(const TlsIdentity& identity);

  // Must be called once, after SetIdentity(). This object must outlive the
  // server.
  std::shared_ptr<grpc::ServerCredentials> MakeCredentials();

 private:
  // gRPC calls this before each handshake.
  static grpc_ssl_certificate_config_reload_status FetchConfig(
      void* source, grpc_ssl_server_certificate_config** config);

  Mutex mutex_;
  std::optional<TlsIdentity> pending_identity_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_GRPC_TLS_CREDENTIALS_H_
