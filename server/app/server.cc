#include "server/app/server.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/app/metrics_page.h"
#include "server/rpc/method.h"
#include "server/rpc/metrics_snapshot.h"
#include "server/service/limits.h"
#include "server/service/service.h"
#include "server/transport/grpc/grpc_server.h"
#include "server/transport/http/http_server.h"
#include "server/transport/http/origin_policy.h"
#include "server/transport/http/viewer_files.h"
#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/trusted_proxies.h"

namespace terrane {
namespace {

constexpr uint64_t kConnectionBytes = uint64_t{64} << 10;

uint64_t ComputeConnectionMemory(const ServerOptions& options) {
  constexpr uint64_t kLargeRequestBytes = uint64_t{128} << 20;
  return std::min(
      kLargeRequestBytes + (options.max_connections * kConnectionBytes),
      options.memory / 2);
}

absl::StatusOr<std::optional<TlsIdentity>> ReadOptionalTlsFiles(
    const TlsFiles& files) {
  if (files.certificate.empty() != files.key.empty())
    return absl::InvalidArgumentError(
        "TLS needs both --tls-cert and --tls-key");
  if (files.key.empty()) return std::nullopt;
  return ReadTlsFiles(files);
}

}  // namespace

void ServerOptions::ApplyResourceLimits(const ResourceLimits& limits) {
  service.threads = limits.cores;
  memory = limits.memory;
  if (!limits.memory_limit) return;
  // A quarter for the cache, half for connections, and a quarter for everything
  // else.
  service.cache_mb = std::max<uint64_t>(limits.memory / 4 >> 20, 1);
  max_connections =
      std::min<int64_t>(max_connections, limits.memory / 2 / kConnectionBytes);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Start(
    const ServerOptions& options) {
  PortOptions port = {
      .thread_count = options.service.threads,
      .idle_timeout = std::chrono::seconds(options.service.stall_seconds),
      .memory_bytes = ComputeConnectionMemory(options),
      .max_request_bytes = kLargestRequestBytes};
  TERRANE_ASSIGN_OR_RETURN(port.tls, ReadOptionalTlsFiles(options.tls));
  TERRANE_ASSIGN_OR_RETURN(port.trusted_proxies,
                           TrustedProxies::Parse(options.trusted_proxies));
  TERRANE_ASSIGN_OR_RETURN(OriginPolicy origin_policy,
                           OriginPolicy::Parse(options.allowed_origins));
  const std::string_view published_host =
      ExtractHost(options.published_http_address);
  const std::optional<IpAddress> published = IpAddress::Parse(published_host);
  origin_policy.set_is_loopback(published ? published->IsLoopback()
                                          : published_host == "localhost");
  std::unique_ptr<Server> server(new Server(options.drain_seconds));
  TERRANE_ASSIGN_OR_RETURN(server->service_, Service::Create(options.service));
  port.is_ready = [&service = *server->service_] {
    return service.HasReachedStore();
  };
  const std::vector<Method>& methods = server->service_->methods();
  port.connection_limit = &server->connection_limit_;
  port.check_admin_token = [&service = *server->service_](auto authorization) {
    return service.CheckAdminToken(authorization);
  };

  // Start HTTP first, because it reports why a certificate is invalid and gRPC
  // does not.
  if (!options.http_address.empty()) {
    port.address = options.http_address;
    TERRANE_ASSIGN_OR_RETURN(server->http_,
                             HttpServer::Start(methods, server->MakePages(),
                                               std::move(origin_policy), port));
  }
  port.address = options.grpc_address;
  TERRANE_ASSIGN_OR_RETURN(server->grpc_, GrpcServer::Start(methods, port));

  if (options.grpc_address.empty()) return server;
  server->connection_limit_.SetLimit(options.max_connections);
  server->grpc_->StartAccepting();
  if (server->http_) server->http_->StartAccepting();
  if (port.tls) {
    server->certificate_reloader_ = StartCertificateReloader(
        options.tls, *port.tls, [&self = *server](const TlsIdentity& identity) {
          return self.InstallTlsIdentity(identity);
        });
  }
  return server;
}

Server::Server(int drain_seconds) : drain_timeout_(drain_seconds) {}

Server::~Server() {
  if (grpc_) Drain();
}

Pages Server::MakePages() {
  Pages pages = GetViewerFiles();
  pages["/healthz"] = [](const PageRequest&) {
    return Page{"text/plain", "ok\n"};
  };
  pages["/readyz"] = [this](const PageRequest&) {
    if (!service_->HasReachedStore())
      return Page{"text/plain", "the database has not been reached yet\n", 503};
    return ready_ ? Page{"text/plain", "ok\n"}
                  : Page{"text/plain", "shutting down\n", 503};
  };
  pages["/readyz/store"] =
      [this, ready = pages["/readyz"]](const PageRequest& request) {
        return service_->IsStoreReachable()
                   ? ready(request)
                   : Page{"text/plain", "the database is unreachable\n", 503};
      };
  pages["/metrics"] = [this](const PageRequest& request) {
    return ServeMetrics(request);
  };
  return pages;
}

absl::StatusOr<Page> Server::ServeMetrics(const PageRequest& request) const {
  if (!request.is_from_private_address) {
    if (const absl::Status status =
            service_->CheckAdminToken(request.authorization);
        !status.ok()) {
      return absl::Status(
          status.code(),
          Format("/metrics needs the admin token from a public address, or "
                 "through a proxy that is not in --trusted-proxies: {}",
                 status.message()));
    }
  }
  MetricsSnapshot metrics = service_->CollectMetrics();
  metrics.quotas.push_back(http_->GetRequestBufferUsage());
  metrics.quotas.push_back(grpc_->GetIdleStreamUsage());
  metrics.quotas.push_back({"connections", connection_limit_.CountConnections(),
                            connection_limit_.limit(),
                            connection_limit_.rejection_count()});
  return MakeMetricsPage(metrics);
}

absl::Status Server::InstallTlsIdentity(const TlsIdentity& identity) {
  // HTTP is first, because it validates `identity`.
  if (http_) TERRANE_RETURN_IF_ERROR(http_->SetTlsIdentity(identity));
  grpc_->SetTlsIdentity(identity);
  return absl::OkStatus();
}

void Server::MarkNotReady() {
  ready_ = false;
  grpc_->ReportNotServing();
}

bool Server::Drain() {
  using Clock = std::chrono::system_clock;
  // The time allowed to send the last replies. gRPC would otherwise wait longer
  // for idle clients to disconnect.
  constexpr std::chrono::seconds kFlushTimeout(1);
  MarkNotReady();
  const bool completed = service_->Drain(Clock::now() + drain_timeout_);
  const Clock::time_point deadline = Clock::now() + kFlushTimeout;
  grpc_->Stop(deadline);
  if (http_) http_->Stop(deadline);
  return completed;
}

int Server::grpc_port() const { return grpc_->port(); }
int Server::http_port() const { return http_->port(); }

std::shared_ptr<grpc::Channel> Server::GetInProcessChannel() {
  return grpc_->GetInProcessChannel();
}

}  // namespace terrane
