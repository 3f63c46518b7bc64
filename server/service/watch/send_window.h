#ifndef TERRANE_SERVER_SERVICE_WATCH_SEND_WINDOW_H_
#define TERRANE_SERVER_SERVICE_WATCH_SEND_WINDOW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/status/status.h"
#include "common/format.h"

namespace terrane {

// Assigns sequence numbers to a stream's messages, and limits the
// unacknowledged bytes.
class SendWindow {
 public:
  // If `max_bytes` is 0, the window is unlimited and needs no acknowledgements.
  explicit SendWindow(size_t max_bytes) : max_bytes_(max_bytes) {}

  bool all_acknowledged() const { return unacknowledged_sizes_.empty(); }
  size_t GetAvailableBytes() const {
    if (max_bytes_ == 0) return SIZE_MAX;
    return unacknowledged_sizes_.size() >= kMaxMessages
               ? 0
               : max_bytes_ - std::min(unacknowledged_bytes_, max_bytes_);
  }
  uint64_t next_sequence() const { return last_sequence_ + 1; }

  void RecordSend(size_t bytes) {
    ++last_sequence_;
    if (max_bytes_ == 0) return;
    unacknowledged_sizes_.push_back(static_cast<uint32_t>(bytes));
    unacknowledged_bytes_ += bytes;
  }

  absl::Status Acknowledge(uint64_t sequence) {
    if (sequence > last_sequence_) {
      return absl::InvalidArgumentError(
          Format("acknowledged is {}, but the last response was {}", sequence,
                 last_sequence_));
    }
    const auto end = unacknowledged_sizes_.end() -
                     std::min<uint64_t>(last_sequence_ - sequence,
                                        unacknowledged_sizes_.size());
    unacknowledged_bytes_ -=
        std::accumulate(unacknowledged_sizes_.begin(), end, size_t{0});
    unacknowledged_sizes_.erase(unacknowledged_sizes_.begin(), end);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kMaxMessages = 1024;

  size_t max_bytes_;
  size_t unacknowledged_bytes_ = 0;
  uint64_t last_sequence_ = 0;
  std::vector<uint32_t> unacknowledged_sizes_;  // Oldest first.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WATCH_SEND_WINDOW_H_
