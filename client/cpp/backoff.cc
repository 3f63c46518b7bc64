#include "client/cpp/backoff.h"

#include <algorithm>

#include "common/overload.h"

namespace terrane::client {

Backoff::Duration Backoff::NextDelay(const absl::Status& error) {
  const Duration delay = std::min(delay_, max_delay_);
  delay_ = 2 * delay;
  return GetRetryDelay(error).value_or(Duration()) +
         Duration(std::uniform_int_distribution(delay.count() / 2,
                                                delay.count())(random_));
}

}  // namespace terrane::client
