#ifndef TERRANE_SERVER_GENERATOR_GRAPH_DIGEST_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_DIGEST_H_

#include <array>
#include <compare>
#include <cstdint>
#include <utility>

namespace terrane {

// A SHA-256 hash. Unlike a fingerprint, it is collision-resistant.
struct Digest {
  std::array<uint64_t, 4> words = {};

  friend auto operator<=>(const Digest&, const Digest&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Digest& digest) {
    return H::combine(std::move(state), digest.words[0]);
  }
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_DIGEST_H_
