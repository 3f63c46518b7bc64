#include "server/generator/grid/mask.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <iterator>

#include "server/generator/grid/mask_ops.h"

namespace terrane {
namespace {

// Exceeds the height of any rectangle that is evaluated as one block.
constexpr int64_t kUniformRows = 2048;

constexpr auto MakeUniformColumn(uint64_t word) {
  std::array<uint64_t, kUniformRows + 8> column{};
  column.fill(word);
  return column;
}

constexpr auto kEmptyColumn = MakeUniformColumn(0);
constexpr auto kFullColumn = MakeUniformColumn(~uint64_t{0});

}  // namespace

Mask Mask::Uniform(const Rect& rect, bool value) {
  TERRANE_CHECK(rect.height <= kUniformRows,
                "rect.height exceeds kUniformRows");
  return {value ? kFullColumn.data() : kEmptyColumn.data(), 0, rect,
          value ? FillState::kFull : FillState::kEmpty};
}

int64_t Mask::Count(const Rect& part) const {
  WorkMeter::Charge(2 * MutableMask::GetWordCount(part));
  int64_t count = 0;
  ForEachWord(part,
              [&](Point, uint64_t bits) { count += std::popcount(bits); });
  return count;
}

bool Mask::Any(const Rect& part) const {
  uint64_t any_bits = 0;
  ForEachWord(part, [&](Point, uint64_t bits) { any_bits |= bits; });
  return any_bits != 0;
}

bool Mask::All(const Rect& part) const {
  uint64_t missing = 0;
  ForEachWord(part, [&](Point first, uint64_t bits) {
    missing |= bits ^ MakeLowBitMask(part.right() - first.x);
  });
  return missing == 0;
}

MutableMask MutableMask::AllocateZeroed(Arena& arena, const Rect& rect) {
  const MutableMask target = AllocateUninitialized(arena, rect);
  std::fill_n(target.words_, GetWordCount(rect), 0);
  return target;
}

template <typename Update>
void MutableMask::ForEachColumn(const Rect& area, Update update) const {
  const Rect part = area.Intersect(rect_);
  if (part.empty()) return;
  for (int64_t x = part.x; x < part.right();) {
    const int64_t shift = (x - rect_.x) & 63;
    const int64_t width = std::min(kWordBits - shift, part.right() - x);
    WorkMeter::Charge(8 + part.height);
    update(GetColumn(x) + (part.y - rect_.y),
           Rect{x, part.y, width, part.height}, shift);
    x += width;
  }
}

void MutableMask::Fill(const Rect& area, bool value) const {
  ForEachColumn(area, [value](uint64_t* words, Rect part, int64_t shift) {
    const uint64_t bits = MakeLowBitMask(part.width) << shift;
    for (int64_t row = 0; row < part.height; ++row) {
      words[row] = value ? words[row] | bits : words[row] & ~bits;
    }
  });
}

void MutableMask::Draw(const Mask& source, const Rect& part) const {
  source.CheckCovers(part);
  if (source.empty()) return;
  ForEachColumn(part, [&](uint64_t* words, Rect column_rect, int64_t shift) {
    const Mask::Strip strip = source.GetStrip(column_rect.x, column_rect.y);
    DrawStrip(strip, MakeLowBitMask(column_rect.width), static_cast<int>(shift),
              column_rect.height, words);
  });
}

Bitmap::Bitmap(const Rect& rect) : rect_(rect) {
  // Clearing a large bitmap page-faults, so do it in steps.
  constexpr int64_t kWordsPerStep = 8192;
  const int64_t word_count = MutableMask::GetWordCount(rect) + kReadAhead;
  words_.reserve(word_count);
  while (std::ssize(words_) < word_count) {
    const int64_t step =
        std::min(word_count - std::ssize(words_), kWordsPerStep);
    WorkMeter::Charge(8 * step);
    words_.resize(words_.size() + step);
  }
}

}  // namespace terrane
