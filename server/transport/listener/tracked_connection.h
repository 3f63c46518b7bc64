#ifndef TERRANE_SERVER_TRANSPORT_LISTENER_TRACKED_CONNECTION_H_
#define TERRANE_SERVER_TRANSPORT_LISTENER_TRACKED_CONNECTION_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <list>

#include "server/transport/listener/ip_address.h"
#include "server/transport/listener/socket_handle.h"

namespace terrane {

// An accepted connection, as ConnectionLimit sees it. It may outlive its
// socket. Thread-safe.
class TrackedConnection {
 public:
  // The highest privilege among a connection's calls, in eviction order.
  enum class Privilege : uint8_t { kNoCall, kAnonymous, kTokenHolder, kAdmin };

  // The owner of a trusted proxy's connection that serves no client yet, or
  // several at once. It is the key of a multicast network, so no client has it.
  static constexpr uint64_t kProxyOwner = uint64_t{0xff} << 56;

  TrackedConnection(uint64_t id, int descriptor, const Endpoint& peer,
                    bool is_proxy)
      : id_(id),
        socket_(descriptor),
        peer_(peer),
        is_proxy_(is_proxy),
        owner_(is_proxy ? kProxyOwner : peer.address.GetClientKey()) {}

  uint64_t id() const { return id_; }
  const SocketHandle& socket() const { return socket_; }
  const Endpoint& peer() const { return peer_; }
  // Whether the peer is a trusted proxy.
  bool is_proxy() const { return is_proxy_; }
  // The key of the client that is charged for the connection.
  uint64_t owner() const { return owner_; }
  // Whether it was accepted above the limit, and has not been promoted.
  bool is_in_reserve() const { return is_in_reserve_; }

  void RaisePrivilege(Privilege privilege) {
    if (privilege_ < privilege) privilege_ = privilege;
  }

  // Ends a call that ConnectionLimit::BeginCall() began.
  void EndCall() {
    if (--call_count_ == 0)
      idle_since_.store(Clock::now(), std::memory_order_relaxed);
  }

 private:
  friend class ConnectionLimit;
  friend class ConnectionSet;
  using Clock = std::chrono::steady_clock;

  const uint64_t id_;
  const SocketHandle socket_;
  const Endpoint peer_;
  const bool is_proxy_;
  std::atomic<int> call_count_ = 0;
  std::atomic<Privilege> privilege_ = Privilege::kNoCall;
  std::atomic<Clock::time_point> idle_since_ = Clock::now();

  // The rest are written only under ConnectionLimit's mutex.
  std::atomic<uint64_t> owner_;
  std::atomic<bool> is_in_reserve_ = false;
  bool is_counted_ = true;
  std::list<TrackedConnection*>::iterator position_;  // In its ConnectionSet.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_TRANSPORT_LISTENER_TRACKED_CONNECTION_H_
