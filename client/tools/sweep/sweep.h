#ifndef TERRANE_CLIENT_TOOLS_SWEEP_SWEEP_H_
#define TERRANE_CLIENT_TOOLS_SWEEP_SWEEP_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace terrane::client {

inline constexpr int kMaxSweepValues = 256;

// A setting, and the values to try for it.
struct Sweep {
  // Parses "key=from:to:step". The arithmetic is decimal, so 0.1:0.3:0.1 ends
  // at exactly 0.3. Values descend if `to` is less than `from`.
  static absl::StatusOr<Sweep> Parse(const std::string& text);

  std::string key;
  std::vector<std::string> values;  // All with the same number of decimals.
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_SWEEP_SWEEP_H_
