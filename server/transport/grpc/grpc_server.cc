#include "server/transport/grpc/grpc_server.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/memory/memory.h"
#include "common/status_macros.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/transport/grpc/event_loop.h"
#include "server/transport/grpc/grpc_server_context.h"
#include "server/transport/grpc/health_service.h"
#include "server/transport/grpc/raw_service.h"
#include "server/transport/grpc/reflection_service.h"
#include "server/transport/grpc/tls_credentials.h"
#include "server/transport/listener/listener.h"

namespace terrane {
namespace {

constexpr int kMaxCallsPerConnection = 1024;
constexpr size_t kMaxIncompleteRequestBytes = size_t{64} << 20;

void ConfigureBuilder(grpc::ServerBuilder& builder,
                      const PortOptions& options) {
  builder.AddChannelArgument(
      GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS,
      static_cast<int>(
          std::chrono::milliseconds(options.idle_timeout).count()));
  // A last resort: above this, gRPC cancels calls on every connection.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(options.memory_bytes));
  builder.SetMaxReceiveMessageSize(static_cast<int>(options.max_request_bytes));
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS,
                             kMaxCallsPerConnection);
  // Requests are small, so probing for a larger flow control window would only
  // add pings.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // The default policy drops clients that ping more than once in 5 minutes.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

// Returns `methods`, and those of the health and reflection services.
std::vector<Method> AddBuiltInMethods(std::vector<Method> methods,
                                      HealthService& health) {
  methods.append_range(health.MakeMethods());
  std::set<std::string> service_names;
  for (const Method& method : methods)
    service_names.emplace(method.descriptor->service()->full_name());
  methods.append_range(MakeReflectionMethods(std::move(service_names)));
  return methods;
}

}  // namespace

struct GrpcServer::State {
  State(const std::vector<Method>& methods, const PortOptions& options)
      : context{.port = options}, health(methods, options.is_ready) {}

  GrpcServerContext context;
  TlsCredentialsSource tls;
  HealthService health;
  bool stopped = false;
  std::map<const google::protobuf::ServiceDescriptor*,
           std::unique_ptr<RawService>>
      services;
  std::vector<std::shared_ptr<EventLoop>> loops;
  std::unique_ptr<Listener> listener;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  // Declared last, because it refers to the other members.
  std::unique_ptr<grpc::Server> server;
};

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(
    const std::vector<Method>& methods, const PortOptions& options) {
  auto state = std::make_unique<State>(methods, options);
  for (const Method& method : AddBuiltInMethods(methods, state->health)) {
    const auto& descriptor = *method.descriptor->service();
    std::unique_ptr<RawService>& service = state->services[&descriptor];
    if (service == nullptr) {
      TERRANE_ASSIGN_OR_RETURN(service,
                               RawService::Create(descriptor, state->context));
    }
    service->AddRawMethod(method);
  }

  grpc::ServerBuilder builder;
  ConfigureBuilder(builder, options);
  if (!state->context.is_in_process()) {
    TERRANE_ASSIGN_OR_RETURN(state->listener,
                             Listener::Bind(state->context.port));
    if (options.tls) state->tls.SetIdentity(*options.tls);
    state->acceptor = builder.experimental().AddExternalConnectionAcceptor(
        grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
        options.tls ? state->tls.MakeCredentials()
                    : grpc::InsecureServerCredentials());
  }
  for (auto& [descriptor, service] : state->services) {
    service->RegisterWith(builder);
  }
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(
      options.thread_count);
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  state->server = builder.BuildAndStart();
  if (state->server == nullptr)
    return absl::InternalError("gRPC did not start");

  for (auto& queue : queues) {
    const auto loop = std::make_shared<EventLoop>(std::move(queue));
    loop->Post([loop, &services = state->services] {
      for (auto& [descriptor, service] : services) service->Serve(loop);
    });
    state->loops.push_back(loop);
  }
  return absl::WrapUnique(new GrpcServer(std::move(state)));
}

GrpcServer::GrpcServer(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

GrpcServer::~GrpcServer() { Stop(std::chrono::system_clock::now()); }

void GrpcServer::StartAccepting() {
  state_->context.connections.StartMonitoring(std::min(
      kMaxIncompleteRequestBytes, state_->context.port.memory_bytes / 4));
  state_->listener->Start([&state = *state_, listener = state_->listener->fd()](
                              std::shared_ptr<TrackedConnection> connection) {
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters
        parameters = {.listener_fd = listener,
                      .fd = connection->socket().descriptor()};
    state.context.connections.Add(std::move(connection));
    state.acceptor->HandleNewConnection(&parameters);
  });
}

void GrpcServer::SetTlsIdentity(const TlsIdentity& identity) {
  state_->tls.SetIdentity(identity);
}

void GrpcServer::ReportNotServing() { state_->health.Drain(); }

void GrpcServer::Stop(std::chrono::system_clock::time_point deadline) {
  if (std::exchange(state_->stopped, true)) return;
  state_->listener.reset();
  ReportNotServing();
  state_->server->Shutdown(deadline);
  for (const auto& loop : state_->loops) loop->Stop();
}

int GrpcServer::port() const {
  return state_->listener ? state_->listener->GetLocalEndpoint().port : 0;
}

Quota::Usage GrpcServer::GetIdleStreamUsage() const {
  return state_->context.idle_stream_quota.GetUsage();
}

std::shared_ptr<grpc::Channel> GrpcServer::GetInProcessChannel() {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return state_->server->InProcessChannel(arguments);
}

}  // namespace terrane
