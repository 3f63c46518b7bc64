#ifndef TERRANE_SERVER_SERVICE_EDITS_CONTENTION_DETECTOR_H_
#define TERRANE_SERVER_SERVICE_EDITS_CONTENTION_DETECTOR_H_

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

namespace terrane {

// Detects that clients are editing concurrently, as opposed to one after
// another: a client edits again after another has. Not thread-safe.
class ContentionDetector {
 public:
  using Clock = std::chrono::steady_clock;
  using Client = std::pair<uint64_t, uint64_t>;  // The world and the token.

  // Returns whether there has been contention recently.
  bool RecordEdit(const Client& client, Clock::time_point now) {
    if (client != recent_[0]) {
      if (client == recent_[1]) end_ = now + kWindow;
      recent_ = {client, recent_[0]};
    }
    return now < end_;
  }

 private:
  static constexpr std::chrono::seconds kWindow{30};

  std::array<std::optional<Client>, 2> recent_;  // Distinct, the latest first.
  Clock::time_point end_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_CONTENTION_DETECTOR_H_
