#ifndef TERRANE_TESTS_CLIENT_CPP_FAULT_INJECTING_PROXY_H_
#define TERRANE_TESTS_CLIENT_CPP_FAULT_INJECTING_PROXY_H_

#include <atomic>
#include <cstdint>
#include <stop_token>
#include <string>
#include <thread>

namespace terrane {

// A TCP proxy between clients and a loopback server, which counts traffic and
// injects faults.
class FaultInjectingProxy {
 public:
  FaultInjectingProxy();
  ~FaultInjectingProxy();

  const std::string& address() const { return address_; }
  // Applies to new connections.
  void SetTargetPort(int server_port) { server_port_ = server_port; }
  // Existing connections stay open, but all bytes from the server are
  // discarded.
  void DropResponses() { dropping_connection_count_ = connections_.load(); }

  int connections() const { return connections_; }
  int64_t bytes_to_clients() const { return bytes_to_clients_; }

 private:
  void Run(const std::stop_token& stop);

  int listener_;
  std::string address_;
  std::atomic<int> server_port_ = 0;
  std::atomic<int> connections_ = 0;
  std::atomic<int> dropping_connection_count_ = 0;
  std::atomic<int64_t> bytes_to_clients_ = 0;
  std::jthread thread_;
};

}  // namespace terrane

#endif  // TERRANE_TESTS_CLIENT_CPP_FAULT_INJECTING_PROXY_H_
