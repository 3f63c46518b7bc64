#include "server/generator/grid/rare_mask.h"

#include <cstdint>

#include "server/generator/grid/mask_ops.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {

// One hash decides a span of 64 tiles. With a mean of m set tiles per span, the
// span has two with probability m^2 / 2, and one with probability m - m^2. That
// is a Poisson distribution to second order, and m is at most 1/64.
Mask GenerateRareMask(Arena& arena, const Rect& rect, uint64_t key,
                      Probability probability) {
  const auto mean = static_cast<uint64_t>(kWordBits * probability.raw);
  const uint64_t pair_threshold = (mean * mean) >> 33;
  const uint64_t hit_threshold = mean - pair_threshold;
  const MutableMask out = MutableMask::AllocateZeroed(arena, rect);
  for (int64_t span = FloorDiv(rect.x, kWordBits);
       span * kWordBits < rect.right(); ++span) {
    WorkMeter::Charge(2 * rect.height);
    for (int64_t y = rect.y; y < rect.bottom(); ++y) {
      const uint64_t hash = Hash(key, Point{span, y});
      if ((hash >> 32) >= hit_threshold) continue;
      const auto set = [&](uint64_t bits) {
        const Point tile = {
            (span * kWordBits) + static_cast<int64_t>(bits % kWordBits), y};
        if (rect.Contains(tile)) out.Set(tile);
      };
      set(hash);
      if ((hash >> 32) < pair_threshold) set(hash / kWordBits);
    }
  }
  return DetectUniformFill(out.mask());
}

}  // namespace terrane
