#include "tests/client/cpp/fault_injecting_proxy.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

namespace terrane {
namespace {

sockaddr_in MakeLoopbackAddress(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// Returns -1 if `port` is 0 or has no listener.
int ConnectTo(int port) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = MakeLoopbackAddress(port);
  if (port != 0 && connect(server, reinterpret_cast<sockaddr*>(&address),
                           sizeof(address)) == 0)
    return server;
  close(server);
  return -1;
}

// When either socket closes, closes the other.
void Forward(pollfd& from, pollfd& to, bool drop, std::atomic<int64_t>& sent) {
  if (from.revents == 0 || from.fd < 0) return;
  std::array<char, 16384> buffer = {};
  const ssize_t size = read(from.fd, buffer.data(), buffer.size());
  if (size <= 0) {
    close(std::exchange(from.fd, -1));
    close(std::exchange(to.fd, -1));
  } else if (!drop) {
    sent += size;
    send(to.fd, buffer.data(), size, MSG_NOSIGNAL);
  }
}

}  // namespace

FaultInjectingProxy::FaultInjectingProxy()
    : listener_(socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address = MakeLoopbackAddress(0);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof(address);
  if (bind(listener_, generic, size) != 0 ||
      listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0)
    std::abort();
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

FaultInjectingProxy::~FaultInjectingProxy() {
  thread_ = {};
  close(listener_);
}

void FaultInjectingProxy::Run(const std::stop_token& stop) {
  // The listener, then each connection's client and server. Closed ones are -1.
  std::vector<pollfd> sockets = {{listener_, POLLIN}};
  std::atomic<int64_t> bytes_to_server = 0;
  while (!stop.stop_requested()) {
    if (poll(sockets.data(), sockets.size(), /*timeout=*/10) <= 0) continue;
    for (size_t i = 1; i < sockets.size(); i += 2) {
      const bool drop = std::cmp_less(i / 2, dropping_connection_count_.load());
      Forward(sockets[i], sockets[i + 1], /*drop=*/false, bytes_to_server);
      Forward(sockets[i + 1], sockets[i], drop, bytes_to_clients_);
    }
    if (sockets[0].revents == 0) continue;
    int client = accept(listener_, nullptr, nullptr);
    const int server = ConnectTo(server_port_);
    if (server < 0) close(std::exchange(client, -1));
    sockets.insert(sockets.end(), {{client, POLLIN}, {server, POLLIN}});
    ++connections_;
  }
  for (size_t i = 1; i < sockets.size(); ++i) close(sockets[i].fd);
}

}  // namespace terrane
