#ifndef TERRANE_CLIENT_CPP_BACKOFF_H_
#define TERRANE_CLIENT_CPP_BACKOFF_H_

#include <chrono>
#include <random>

#include "absl/status/status.h"

namespace terrane::client {

// Exponential backoff with jitter: each delay is reduced by a random 0 to 50%,
// so that clients do not reconnect simultaneously after a server restart.
class Backoff {
 public:
  using Duration = std::chrono::milliseconds;

  explicit Backoff(Duration max_delay) : max_delay_(max_delay) {}

  // Adds the retry delay that `error` states, if any.
  Duration NextDelay(const absl::Status& error);
  void Reset() { delay_ = kInitialDelay; }

 private:
  static constexpr Duration kInitialDelay{50};

  Duration max_delay_;
  Duration delay_ = kInitialDelay;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_BACKOFF_H_
