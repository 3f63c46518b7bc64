#ifndef TERRANE_SERVER_GENERATOR_GRID_MASK_H_
#define TERRANE_SERVER_GENERATOR_GRID_MASK_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/check.h"
#include "server/generator/grid/arena.h"
#include "server/generator/grid/rect.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {

static_assert(std::endian::native == std::endian::little);

inline constexpr int64_t kWordBits = 64;

// Returns a word with the low `count` bits set, or all bits if `count` >= 64.
constexpr uint64_t MakeLowBitMask(int64_t count) {
  return count >= kWordBits ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// A non-owning view of one bit per tile of `rect`. A word holds 64 tiles of a
// row, with the leftmost in bit 0. Words are stored column-major, so that a
// vector holds several rows however narrow `rect` is. Bits beyond the right
// edge are unspecified.
struct Mask {
  // Whether all bits are known to be equal. A kUnknown mask may still be empty
  // or full.
  enum class FillState : uint8_t { kUnknown, kEmpty, kFull };

  // 64 tiles per row starting at any x, so it may straddle two word columns.
  struct Strip {
    const uint64_t* left;
    const uint64_t* right;
    int shift;

    uint64_t operator[](int64_t row) const {
      return (left[row] >> shift) | ((right[row] << 1) << (63 - shift));
    }
  };

  const uint64_t* words = nullptr;
  int64_t stride = 0;  // In words, between word columns.
  Rect rect;
  FillState fill = FillState::kUnknown;

  // Returns a mask whose bits all equal `value`, without allocating.
  static Mask Uniform(const Rect& rect, bool value);

  bool empty() const { return fill == FillState::kEmpty; }
  bool full() const { return fill == FillState::kFull; }

  Strip GetStrip(int64_t x, int64_t y) const {
    const int64_t offset = x - rect.x;
    const uint64_t* left = words + ((offset >> 6) * stride) + (y - rect.y);
    const bool has_right = (offset | 63) + 1 < rect.width;
    return {left, has_right ? left + stride : left,
            static_cast<int>(offset & 63)};
  }

  bool At(Point tile) const {
    const int64_t offset = tile.x - rect.x;
    return ((words[((offset >> 6) * stride) + (tile.y - rect.y)] >>
             (offset & 63)) &
            1) != 0;
  }

  void CheckCovers(const Rect& part) const {
    TERRANE_CHECK(rect.Contains(part), "a stage read outside its margin");
  }
  Mask Translate(int64_t dx, int64_t dy) const {
    return {words, stride, rect.Translate(dx, dy), fill};
  }

  int64_t Count(const Rect& part) const;
  bool Any(const Rect& part) const;
  bool All(const Rect& part) const;

  // Calls `visit(first_tile, bits)` for each word of `part`, in unspecified
  // order. Bits beyond the right edge of `part` are cleared.
  template <typename Visit>
  void ForEachWord(const Rect& part, Visit visit) const {
    CheckCovers(part);
    for (int64_t x = part.x; x < part.right(); x += kWordBits) {
      const Strip strip = GetStrip(x, part.y);
      const uint64_t valid_bits = MakeLowBitMask(part.right() - x);
      for (int64_t row = 0; row < part.height; ++row) {
        visit(Point{x, part.y + row}, strip[row] & valid_bits);
      }
    }
  }

  // Calls `visit(tile)` for each set tile of `part`, in unspecified order.
  template <typename Visit>
  void ForEach(const Rect& part, Visit visit) const {
    if (empty()) return;
    // Collect the nonzero words, then visit all their bits in one flat loop. An
    // inner loop per word would mispredict its exit branch for nearly every
    // word.
    constexpr int64_t kRows = 128;
    for (int64_t y = part.y; y < part.bottom(); y += kRows) {
      for (int64_t x = part.x; x < part.right(); x += kWordBits) {
        uint64_t nonzero_words[kRows + 1];
        uint8_t rows[kRows + 1];
        int64_t count = 0;
        ForEachWord(Rect{x, y, kWordBits, kRows}.Intersect(part),
                    [&](Point first, uint64_t bits) {
                      nonzero_words[count] = bits;
                      rows[count] = static_cast<uint8_t>(first.y - y);
                      count += static_cast<int64_t>(bits != 0);
                    });
        nonzero_words[count] = 0;
        uint64_t bits = nonzero_words[0];
        for (int64_t i = 0; i < count;) {
          visit(Point{x + std::countr_zero(bits), y + rows[i]});
          bits &= bits - 1;
          const auto word_done = static_cast<uint64_t>(bits == 0);
          bits |= nonzero_words[i + 1] & -word_done;
          i += static_cast<int64_t>(word_done);
        }
      }
    }
  }
};

// A writable view of a mask. Fill() and Draw() are clipped to rect().
class MutableMask {
 public:
  // Word columns are padded to a multiple of the widest vector.
  static int64_t GetStride(const Rect& rect) { return (rect.height + 7) & ~7; }
  static int64_t GetWordCount(const Rect& rect) {
    return GetStride(rect) * CeilDiv(rect.width, kWordBits);
  }

  // Both charge for one pass that fills the mask.
  static MutableMask AllocateUninitialized(Arena& arena, const Rect& rect) {
    WorkMeter::Charge(GetWordCount(rect));
    return {arena.Allocate<uint64_t>(GetWordCount(rect)), rect};
  }
  static MutableMask AllocateZeroed(Arena& arena, const Rect& rect);

  MutableMask(uint64_t* words, const Rect& rect) : words_(words), rect_(rect) {}

  const Rect& rect() const { return rect_; }
  Mask mask() const { return {words_, GetStride(rect_), rect_}; }

  // Returns the word column that contains tile column `x`, top row first.
  uint64_t* GetColumn(int64_t x) const {
    return words_ + (((x - rect_.x) >> 6) * GetStride(rect_));
  }

  // `tile` must be inside rect().
  void Set(Point tile) const {
    GetColumn(tile.x)[tile.y - rect_.y] |= uint64_t{1}
                                           << ((tile.x - rect_.x) & 63);
  }
  void Fill(const Rect& area, bool value = true) const;
  // Sets the tiles of `part` that are set in `source`.
  void Draw(const Mask& source, const Rect& part) const;
  void Draw(const Mask& source) const { Draw(source, source.rect); }

 private:
  // Calls `update(first_word, part_of_area, first_bit)` for each word column
  // that overlaps `area`.
  template <typename Update>
  void ForEachColumn(const Rect& area, Update update) const;

  uint64_t* words_;
  Rect rect_;
};

// A mask that owns its memory, for data that outlives an arena scope. All bits
// are initially clear.
class Bitmap {
 public:
  explicit Bitmap(const Rect& rect = {});

  const Rect& rect() const { return rect_; }
  MutableMask mutable_mask() { return {words_.data(), rect_}; }
  Mask mask() const {
    return {words_.data(), MutableMask::GetStride(rect_), rect_};
  }
  size_t bytes() const { return words_.capacity() * sizeof(uint64_t); }

 private:
  static constexpr int64_t kReadAhead = Arena::kVectorBytes / sizeof(uint64_t);

  Rect rect_;
  std::vector<uint64_t> words_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_MASK_H_
