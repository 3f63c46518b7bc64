#include "server/transport/listener/listener.h"

#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stop_token>
#include <string>
#include <system_error>
#include <utility>

#include "absl/memory/memory.h"
#include "common/format.h"
#include "common/sleep.h"
#include "server/transport/listener/connection_limit.h"

namespace terrane {
namespace {

// Accepted sockets inherit these options.
void SetSocketOptions(int fd, std::chrono::seconds idle_timeout) {
  const auto set_option = [fd](int level, int name, int value) {
    setsockopt(fd, level, name, &value, sizeof(value));
  };
  set_option(SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  set_option(IPPROTO_TCP, TCP_NODELAY, 1);
  // Limits the buffer of a client that stops reading. Unlike SO_SNDBUF, it does
  // not limit the data in flight, so a long link keeps its throughput.
  set_option(IPPROTO_TCP, TCP_NOTSENT_LOWAT, 32 << 10);
  // This also closes a connection whose client is reachable but does not read.
  const std::chrono::milliseconds timeout =
      std::max(idle_timeout, std::chrono::seconds(20));
  set_option(IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(timeout.count()));
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Bind(
    const PortOptions& options) {
  const std::string& address = options.address;
  const auto make_error = [&](const std::string& cause) {
    return absl::UnavailableError(
        Format("cannot listen on {}: {}", address, cause));
  };
  const size_t colon = address.rfind(':');
  const std::string host(ExtractHost(address.substr(0, colon)));
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV,
                          .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(
          host.c_str(), address.substr(colon + 1).c_str(), &hints, &found))
    return make_error(gai_strerror(error));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found,
                                                            freeaddrinfo);
  while (found->ai_family != AF_INET && found->ai_next != nullptr)
    found = found->ai_next;

  const int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return make_error(std::generic_category().message(errno));
  auto listener = absl::WrapUnique(new Listener(options, fd));
  SetSocketOptions(fd, options.idle_timeout);
  // The kernel lowers the backlog to its own limit.
  if (bind(fd, found->ai_addr, found->ai_addrlen) != 0 ||
      listen(fd, UINT16_MAX) != 0)
    return make_error(std::generic_category().message(errno));
  return listener;
}

Listener::~Listener() {
  thread_.request_stop();
  shutdown(fd_, SHUT_RDWR);  // Interrupts poll().
  thread_ = {};
  close(fd_);
}

Endpoint Listener::GetLocalEndpoint() const {
  sockaddr_storage address = {};
  socklen_t size = sizeof(address);
  getsockname(fd_, reinterpret_cast<sockaddr*>(&address), &size);
  return Endpoint::FromSocketAddress(address);
}

void Listener::Start(AcceptHandler on_accept) {
  thread_ = std::jthread(
      [this, on_accept = std::move(on_accept)](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          if (!AcceptConnection(on_accept))
            SleepUnlessStopped(stop, std::chrono::milliseconds(2));
        }
      });
}

bool Listener::AcceptConnection(const AcceptHandler& on_accept) const {
  // Blocking in accept4() would reserve a descriptor, and ConnectionLimit would
  // not see that the connection which last had it is closed.
  pollfd poll_request = {.fd = fd_, .events = POLLIN};
  poll(&poll_request, 1, -1);
  sockaddr_storage address = {};
  socklen_t size = sizeof(address);
  const int socket = accept4(fd_, reinterpret_cast<sockaddr*>(&address), &size,
                             SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (socket < 0) return false;
  const Endpoint peer = Endpoint::FromSocketAddress(address);
  ConnectionLimit& limit = *options_.connection_limit;
  if (auto connection = limit.Admit(
          socket, peer, options_.trusted_proxies.Contains(peer.address))) {
    on_accept(std::move(connection));
  } else {
    close(socket);
  }
  return !limit.ShouldPause(socket);
}

}  // namespace terrane
