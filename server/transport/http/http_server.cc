#include "server/transport/http/http_server.h"

#include <cstddef>
#include <utility>

#include "absl/memory/memory.h"
#include "common/status_macros.h"
#include "server/base/mutex.h"
#include "server/transport/http/connection.h"
#include "server/transport/http/http_server_context.h"
#include "server/transport/http/io_thread.h"
#include "server/transport/http/socket.h"
#include "server/transport/listener/listener.h"

namespace terrane {

struct HttpServer::State {
  absl::Status SetTlsIdentity(const TlsIdentity& identity) {
    TERRANE_ASSIGN_OR_RETURN(auto context, http::CreateTlsContext(identity));
    const MutexLock lock(mutex);
    tls = std::move(context);
    return absl::OkStatus();
  }

  std::shared_ptr<http::TlsContext> GetTlsContext() {
    const MutexLock lock(mutex);
    return tls;
  }

  http::HttpServerContext server;
  Mutex mutex;
  std::shared_ptr<http::TlsContext> tls ABSL_GUARDED_BY(mutex);
  std::vector<std::shared_ptr<http::IoThread>> io_threads;
  std::unique_ptr<Listener> listener;
};

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(
    const std::vector<Method>& methods, Pages pages, OriginPolicy origin_policy,
    const PortOptions& options) {
  auto state = std::make_unique<State>();
  for (const Method& method : methods)
    state->server.methods.emplace(method.GetPath(), method);
  state->server.pages = std::move(pages);
  state->server.port = options;
  if (options.tls) TERRANE_RETURN_IF_ERROR(state->SetTlsIdentity(*options.tls));
  TERRANE_ASSIGN_OR_RETURN(state->listener, Listener::Bind(state->server.port));
  if (state->listener->GetLocalEndpoint().address.IsLoopback())
    origin_policy.set_is_loopback(true);
  state->server.origin_policy = std::move(origin_policy);
  for (int i = 0; i < options.thread_count; ++i)
    state->io_threads.push_back(std::make_shared<http::IoThread>());
  return absl::WrapUnique(new HttpServer(std::move(state)));
}

HttpServer::HttpServer(std::unique_ptr<State> state)
    : state_(std::move(state)) {}

HttpServer::~HttpServer() { Stop(std::chrono::system_clock::now()); }

void HttpServer::StartAccepting() {
  state_->listener->Start(
      [&state = *state_, next_thread_index = size_t{0}](
          std::shared_ptr<TrackedConnection> connection) mutable {
        http::IoThread& io_thread =
            *state.io_threads[next_thread_index++ % state.io_threads.size()];
        io_thread.Post([&state, &io_thread,
                        connection = std::move(connection)] {
          http::ServeConnection(state.server, io_thread,
                                http::Socket(io_thread.context(), connection,
                                             state.GetTlsContext()));
        });
      });
}

absl::Status HttpServer::SetTlsIdentity(const TlsIdentity& identity) {
  return state_->SetTlsIdentity(identity);
}

int HttpServer::port() const {
  return state_->listener->GetLocalEndpoint().port;
}

Quota::Usage HttpServer::GetRequestBufferUsage() const {
  return state_->server.request_buffer_quota.GetUsage();
}

void HttpServer::Stop(std::chrono::system_clock::time_point deadline) {
  state_->listener.reset();
  for (const auto& io_thread : state_->io_threads) io_thread->Drain();
  for (const auto& io_thread : state_->io_threads) io_thread->Join(deadline);
  state_->io_threads.clear();
}

}  // namespace terrane
