#include "server/service/edits/edit_backlog.h"

#include <utility>

namespace terrane {

void EditBacklog::Push(PendingEditPtr edit) {
  // Bounds the memory of evicted edits, which no quota counts any longer.
  constexpr size_t kBytesPerDiscard = size_t{4} << 20;
  bytes_since_discard_ += edit->bytes;
  if (bytes_since_discard_ >= kBytesPerDiscard) DiscardStoppedEdits();
  order_.Push(edit->account(), Priority::kPlayer, ++last_key_);
  edits_[last_key_] = std::move(edit);
}

void EditBacklog::PushFront(PendingEditPtr edit) {
  order_.PushFront(edit->account(), Priority::kPlayer, ++last_key_);
  edits_[last_key_] = std::move(edit);
}

PendingEditPtr EditBacklog::Pop() {
  while (!order_.empty()) {
    auto node = edits_.extract(order_.Pop().item);
    if (node && !node.mapped()->reply.call()->should_stop())
      return std::move(node.mapped());
  }
  return nullptr;
}

void EditBacklog::DiscardStoppedEdits() {
  bytes_since_discard_ = 0;
  absl::erase_if(edits_, [](const auto& entry) {
    return entry.second->reply.call()->should_stop();
  });
  if (edits_.empty()) Pop();  // Removes the keys.
}

}  // namespace terrane
