#include "server/chunks/match_finder.h"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "common/check.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/chunks/match_finder.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "server/generator/grid/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace terrane::HWY_NAMESPACE {

// One bit per byte of a layer, followed by a zero word.
struct ByteBitmap {
  int64_t count;  // Number of words, excluding the zero word.
  uint64_t words[(MatchFinder::kMaxLayerBytes / kWordBits) + 1];
};

// Sets the bits of the bytes that equal the byte `distance` earlier, and
// returns the number of runs of set bits. `bytes` must be padded on both sides.
int MarkEqualBytes(const uint8_t* bytes, int64_t size, int distance,
                   ByteBitmap& equal) {
  const Tag<uint8_t> d;
  equal.count = CeilDiv(size, kWordBits);
  FillWords<uint8_t>(
      equal.words, equal.count, kWordBits,
      [&](int64_t word, int64_t lane) HWY_ATTR {
        const uint8_t* current = bytes + (word * kWordBits) + lane;
        return hn::Eq(hn::Load(d, current), hn::LoadU(d, current - distance));
      });
  equal.words[equal.count] = 0;
  equal.words[size / kWordBits] &= MakeLowBitMask(size % kWordBits);
  std::memset(equal.words, 0, distance / kWordBits * sizeof(uint64_t));
  equal.words[distance / kWordBits] &= ~MakeLowBitMask(distance % kWordBits);
  int runs = 0;
  for (int64_t i = 0; i < equal.count; ++i)
    runs += std::popcount(equal.words[i] & ~((equal.words[i] << 1) | 1));
  return runs;
}

void ClearShortRuns(ByteBitmap& bits) {
  uint64_t previous_starts = 0;
  for (int64_t i = 0; i < bits.count; ++i) {
    const uint64_t word = bits.words[i];
    uint64_t starts = word;
    HWY_UNROLL(4)
    for (int k = 1; k < MatchFinder::kMinMatchLength; ++k)
      starts &= (word >> k) | (bits.words[i + 1] << (kWordBits - k));
    uint64_t kept = starts;
    HWY_UNROLL(4)
    for (int k = 1; k < MatchFinder::kMinMatchLength; ++k)
      kept |= (starts << k) | (previous_starts >> (kWordBits - k));
    bits.words[i] = kept;
    previous_starts = starts;
  }
}

size_t ListEdges(const ByteBitmap& bits, uint16_t* edges) {
  // Write kEdgesPerBatch slots unconditionally. A loop per edge would
  // mispredict in most words.
  constexpr int kEdgesPerBatch = 8;
  size_t count = 0;
  uint64_t carry = 0;
  for (int64_t i = 0; i <= bits.count; ++i) {
    uint64_t changes = bits.words[i] ^ ((bits.words[i] << 1) | carry);
    carry = bits.words[i] >> (kWordBits - 1);
    uint16_t* out = edges + count;
    count += std::popcount(changes);
    for (; changes != 0; out += kEdgesPerBatch) {
      HWY_UNROLL(8)
      for (int k = 0; k < kEdgesPerBatch; ++k) {
        out[k] = (i * kWordBits) + std::countr_zero(changes);
        changes &= changes - 1;
      }
    }
  }
  return count;
}

size_t FindEdges(std::string_view layer, int bytes_per_tile, int bytes_per_row,
                 int& distance, uint16_t* edges) {
  constexpr size_t kPadding = size_t{kChunkSize} * 2;
  const auto size = static_cast<int64_t>(layer.size());
  HWY_ALIGN uint8_t padded[MatchFinder::kMaxLayerBytes + (2 * kPadding)];
  uint8_t* const bytes = padded + kPadding;
  std::memset(padded, 0, kPadding);
  std::memcpy(bytes, layer.data(), size);
  std::memset(bytes + size, 0, kPadding);

  ByteBitmap tile_matches;
  ByteBitmap row_matches;
  const bool by_tile =
      MarkEqualBytes(bytes, size, bytes_per_tile, tile_matches) <=
      MarkEqualBytes(bytes, size, bytes_per_row, row_matches);
  distance = by_tile ? bytes_per_tile : bytes_per_row;
  ByteBitmap& equal = by_tile ? tile_matches : row_matches;
  ClearShortRuns(equal);
  return ListEdges(equal, edges);
}

}  // namespace terrane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(FindEdges);

MatchFinder::MatchFinder(std::string_view layer, int bytes_per_tile,
                         int bytes_per_row) {
  TERRANE_CHECK(layer.size() <= kMaxLayerBytes,
                "layer.size() exceeds kMaxLayerBytes");
  edge_count_ = HWY_DYNAMIC_DISPATCH(FindEdges)(
      layer, bytes_per_tile, bytes_per_row, distance_, edges_);
}

}  // namespace terrane
#endif  // HWY_ONCE
