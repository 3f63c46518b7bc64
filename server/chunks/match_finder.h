#ifndef TERRANE_SERVER_CHUNKS_MATCH_FINDER_H_
#define TERRANE_SERVER_CHUNKS_MATCH_FINDER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "server/generator/graph/world_description.h"

namespace terrane {

// Finds LZ77 matches in one layer of a chunk, at a single distance: one row,
// which suits terrain, or one tile, which suits sparse layers. It is faster
// than zstd's match finder, and compresses tiles better.
class MatchFinder {
 public:
  static constexpr int kMinMatchLength = 4;
  static constexpr int kMaxLayerBytes = kChunkSize * kChunkSize * 2;

  MatchFinder(std::string_view layer, int bytes_per_tile, int bytes_per_row);

  // The offset in bytes of all matches.
  int distance() const { return distance_; }
  // The start and end offsets of each match, interleaved.
  std::span<const uint16_t> edges() const { return {edges_, edge_count_}; }

 private:
  int distance_ = 0;
  size_t edge_count_ = 0;
  // Two edges per kMinMatchLength + 1 bytes at most, plus slack for batched
  // writes.
  uint16_t edges_[kMaxLayerBytes / 2];
};

}  // namespace terrane

#endif  // TERRANE_SERVER_CHUNKS_MATCH_FINDER_H_
