#ifndef TERRANE_SERVER_RPC_CALL_CONTEXT_H_
#define TERRANE_SERVER_RPC_CALL_CONTEXT_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "server/base/requester.h"
#include "server/rpc/principal.h"

namespace terrane {

// Opaque keys that identify where a call comes from.
struct Peer {
  uint64_t address = 0;
  uint64_t connection = 0;
};

// The state of one call that its transport shares with its handler.
// Thread-safe, and valid even after the call has ended.
class CallContext : public Requester {
 public:
  explicit CallContext(Principal principal) : principal_(std::move(principal)) {
    UpdateAccount();
  }

  const Principal& principal() const { return principal_; }
  const Peer& peer() const { return peer_; }
  // These two determine account(), and must be called before the call's handler
  // runs.
  void set_principal(Principal principal) {
    principal_ = std::move(principal);
    UpdateAccount();
  }
  void set_peer(const Peer& peer) {
    peer_ = peer;
    UpdateAccount();
  }

  bool is_admin() const { return principal_.role == Principal::Role::kAdmin; }

  // Returns the `authorization` header, if any. Valid only in Method::start.
  virtual std::optional<std::string_view> GetAuthorization() const {
    return std::nullopt;
  }

  // True if the same request always gets the same reply, so that HTTP caches
  // may keep it.
  bool reply_is_immutable() const { return reply_is_immutable_; }
  void set_reply_is_immutable(bool value) { reply_is_immutable_ = value; }

  // True once the transport will send no further reply. It implies
  // should_stop().
  bool is_cancelled() const {
    return cancelled_.load(std::memory_order_relaxed);
  }

  // Asks the transport to call Stream::Pull() again. Never pulls synchronously.
  virtual void Wake() = 0;
  // Ends the call without waiting for its client to read.
  virtual void Abort() = 0;

 protected:
  void MarkCancelled() {
    cancelled_.store(true, std::memory_order_relaxed);
    RequestStop();
  }

 private:
  void OnEvicted(const absl::Status& /*status*/) override { Abort(); }
  void UpdateAccount();

  Principal principal_;
  Peer peer_;
  bool reply_is_immutable_ = false;
  std::atomic<bool> cancelled_ = false;
};

using CallContextPtr = std::shared_ptr<CallContext>;

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_CALL_CONTEXT_H_
