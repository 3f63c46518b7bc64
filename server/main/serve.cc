#include "server/main/serve.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <concepts>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "client/cli/flags.h"
#include "client/cli/listener_record.h"
#include "common/sleep.h"
#include "common/status_macros.h"
#include "server/app/logging.h"
#include "server/app/server.h"

namespace terrane {
namespace {

struct ServeFlags {
  void Declare(CLI::App& app) {
    server.ApplyResourceLimits(ResourceLimits::Detect());
    server.service.reload_recipes = true;
    DeclareNetworkFlags(app);
    DeclareWorldFlags(app);
    DeclareLimitFlags(app);
    DeclareAccessFlags(app);
    cli::AddFormatFlag(app, log_format, "--log-format",
                       "The log format (default text)")
        ->envname(cli::ToEnvironmentVariableName("log-format"));
    AddIntegerFlag(
        app, "drain-delay-seconds", drain_delay_seconds, 0, 3600,
        "After SIGTERM, keep serving this long while reporting \"not ready\"");
    AddIntegerFlag(app, "drain-seconds", server.drain_seconds, 0, 3600,
                   "After that delay, the timeout for calls in progress");
  }

  ServerOptions server;
  cli::OutputFormat log_format = cli::OutputFormat::kText;
  int drain_delay_seconds = 0;

 private:
  static void AddIntegerFlag(CLI::App& app, const std::string& name,
                             std::integral auto& value, int min, int max,
                             const std::string& help) {
    cli::AddEnvironmentFlag(app, name, value, help)
        ->check(CLI::Range(min, max));
  }

  static void AddBooleanFlag(CLI::App& app, const std::string& name,
                             bool& value, const std::string& help) {
    app.add_flag("--" + name, value, help)
        ->envname(cli::ToEnvironmentVariableName(name));
  }

  static CLI::Option* AddPathFlag(CLI::App& app, const std::string& name,
                                  std::filesystem::path& path,
                                  const std::string& help) {
    return cli::AddEnvironmentFlag(app, name, path, help)
        ->type_name("FILE")
        ->default_str(path.string());
  }

  static CLI::Option* AddListFlag(CLI::App& app, const std::string& name,
                                  std::vector<std::string>& values,
                                  const std::string& help) {
    return cli::AddEnvironmentFlag(app, name, values, help)
        ->delimiter(',')
        ->default_str("");
  }

  void DeclareNetworkFlags(CLI::App& app) {
    server.grpc_address = cli::kDefaultAddress;
    cli::AddAddressFlag(app, "grpc", server.grpc_address,
                        "The listen address for gRPC");
    server.http_address = "127.0.0.1:8080";
    cli::AddAddressFlag(app, "http", server.http_address,
                        "The listen address for HTTP and WebSockets");
    AddPathFlag(app, "tls-cert", server.tls.certificate,
                "A PEM certificate chain, which enables TLS on both ports");
    AddPathFlag(app, "tls-key", server.tls.key,
                "The certificate's PEM private key");
    AddListFlag(app, "trusted-proxies", server.trusted_proxies,
                "The addresses or CIDR ranges of proxies whose X-Forwarded-For "
                "header gives the client's address")
        ->type_name("RANGE,...");
    AddListFlag(app, "allow-origin", server.allowed_origins,
                "Web origins that may call the server in addition to local "
                "ones, or * for all (default: all, except on loopback)")
        ->type_name("ORIGIN,...");
    cli::AddEnvironmentFlag(app, "published-http",
                            server.published_http_address,
                            "In a container, the host's address on which the "
                            "HTTP port is published")
        ->type_name("HOST");
  }

  void DeclareWorldFlags(CLI::App& app) {
    ServiceOptions& service = server.service;
    cli::AddRecipesFlag(app, service.recipes);
    service.data = cli::GetDefaultDataDirectory();
    AddPathFlag(app, "data", service.data,
                "The directory that stores saved worlds")
        ->type_name("DIR");
    cli::AddEnvironmentFlag(app, "database", service.database,
                            "Store saved worlds in this PostgreSQL database, "
                            "which replicas can share")
        ->type_name("URL");
    AddIntegerFlag(app, "database-connections", service.database_connections,
                   store::kMinPostgresConnections, 1024,
                   "The limit on this replica's connections to --database");
  }

  void DeclareLimitFlags(CLI::App& app) {
    ServiceOptions& service = server.service;
    AddIntegerFlag(app, "max-world-mb", service.max_world_mb, 1, 1 << 24,
                   "The storage limit for one saved world's edits, in MiB");
    AddIntegerFlag(app, "max-open-worlds", service.max_open_worlds, 1, 1 << 20,
                   "The limit on saved worlds in concurrent use");
    AddIntegerFlag(app, "cache-mb", service.cache_mb, 1, 1 << 20,
                   "The cache size for chunks, plans and worlds, in MiB");
    AddIntegerFlag(app, "threads", service.threads, 1, 1024,
                   "The number of generator threads");
    AddIntegerFlag(app, "max-plan-side", service.max_plan_side, 1, 1 << 16,
                   "Reject worlds that need a plan of more than N x N tiles");
    AddIntegerFlag(app, "max-connections", server.max_connections, 1, 1 << 24,
                   "The connection limit, which client addresses share fairly");
    AddIntegerFlag(
        app, "stall-seconds", service.stall_seconds, 1, 86400,
        "The timeout after which a stream with an idle client is closed");
  }

  void DeclareAccessFlags(CLI::App& app) {
    ServiceOptions& service = server.service;
    // No flag takes the token itself: other users can read a command line.
    service.admin_token = cli::GetEnvironmentVariable("TERRANE_TOKEN");
    AddPathFlag(
        app, "token-file", service.token_file,
        "A file that contains the admin token (default: TERRANE_TOKEN, or a "
        "token generated in the data directory)");
    AddBooleanFlag(app, "require-token", service.require_token,
                   "Require a token for unsaved worlds too");
    AddBooleanFlag(app, "allow-create", service.allow_create,
                   "Allow any caller to create and own a saved world");
    AddIntegerFlag(
        app, "max-worlds", service.max_worlds, 1, 100'000,
        "The world count above which only the admin may create worlds");
  }
};

// The flag's port may be 0, for any free port.
std::string FormatBoundAddress(const std::string& address, int port) {
  return address.substr(0, address.rfind(':') + 1) + std::to_string(port);
}

void LogStart(const ServerOptions& options, const Server& server) {
  spdlog::info("storing saved worlds in {}", options.service.database.empty()
                                                 ? options.service.data.string()
                                                 : "PostgreSQL");
  const std::string http =
      FormatBoundAddress(options.http_address, server.http_port());
  spdlog::info("serving HTTP on {} (the viewer is at {}://{}/)", http,
               options.tls.key.empty() ? "http" : "https", http);
  spdlog::info("serving gRPC on {} (threads: {}, cache: {} MiB)",
               FormatBoundAddress(options.grpc_address, server.grpc_port()),
               options.service.threads, options.service.cache_mb);
}

void StopServer(std::unique_ptr<Server> server, int drain_seconds) {
  // A thread that is blocked on a failed disk or database could never be
  // joined.
  const std::jthread watchdog([drain_seconds](const std::stop_token& stop) {
    if (!SleepUnlessStopped(stop, std::chrono::seconds(drain_seconds + 2)))
      return;
    spdlog::error("shutdown timed out");
    std::_Exit(1);
  });
  if (!server->Drain())
    spdlog::warn("calls were still in progress after --drain-seconds");
  server.reset();
}

absl::Status RunServe(const ServeFlags& flags) {
  const ServerOptions& options = flags.server;
  if (options.service.data.empty() && options.service.database.empty()) {
    return absl::InvalidArgumentError(
        "--data is required: there is no home directory for its default");
  }
  // With SIGXFSZ ignored, a write beyond RLIMIT_FSIZE fails as on a full disk.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);

  // Block these before any thread starts, so that only sigwait receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  StartLogging(flags.log_format == cli::OutputFormat::kJson);
  TERRANE_ASSIGN_OR_RETURN(std::unique_ptr<Server> server,
                           Server::Start(options));
  std::optional<cli::ListenerRecord> listener_record;
  if (options.service.database.empty())
    listener_record.emplace(
        options.service.data,
        FormatBoundAddress(options.grpc_address, server->grpc_port()));
  LogStart(options, *server);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("shutting down");
  server->MarkNotReady();
  // Give proxies time to observe the readiness change. A second signal ends the
  // delay.
  const timespec delay = {.tv_sec = flags.drain_delay_seconds};
  sigtimedwait(&stop_signals, nullptr, &delay);
  listener_record.reset();  // Before another process can bind the port.
  StopServer(std::move(server), options.drain_seconds);
  spdlog::info("stopped");
  return absl::OkStatus();
}

}  // namespace

void AddServeCommand(cli::CommandGroup& commands) {
  commands.AddCommand("serve", "Serve worlds over gRPC and HTTP", RunServe);
}

}  // namespace terrane
