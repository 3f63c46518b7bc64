#ifndef TERRANE_SERVER_SERVICE_EDITS_EDIT_BACKLOG_H_
#define TERRANE_SERVER_SERVICE_EDITS_EDIT_BACKLOG_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "server/base/account.h"
#include "server/base/fair_queue.h"
#include "server/service/edits/pending_edit.h"

namespace terrane {

// A fair queue of edits that discards those of cancelled and evicted calls. Not
// thread-safe.
class EditBacklog {
 public:
  bool empty() const { return edits_.empty(); }

  void Push(PendingEditPtr edit);
  // Returns a popped edit to its position.
  void PushFront(PendingEditPtr edit);
  // Returns null if no edit is left. The caller must Charge() its account.
  PendingEditPtr Pop();
  void Charge(const Account& account, std::chrono::nanoseconds time) {
    order_.Charge(account, Priority::kPlayer, time);
  }

  // Takes linear time. Push() calls it periodically.
  void DiscardStoppedEdits();

 private:
  FairQueue<uint64_t> order_;  // Of keys in `edits_`, or of discarded edits.
  absl::flat_hash_map<uint64_t, PendingEditPtr> edits_;
  uint64_t last_key_ = 0;
  size_t bytes_since_discard_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_EDIT_BACKLOG_H_
