#ifndef TERRANE_SERVER_RECIPES_SEED_H_
#define TERRANE_SERVER_RECIPES_SEED_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace terrane {

inline constexpr size_t kMaxSeedBytes = 1024;

struct Seed {
  // Trimmed and in NFKC, without invisible characters, and with "-" for each
  // minus sign.
  std::string text;
  uint64_t value = 0;
};

// A decimal integer from -2^63 to 2^64-1 is its own value, modulo 2^64. Any
// other text is hashed.
absl::StatusOr<Seed> ParseSeed(std::string_view input);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_SEED_H_
