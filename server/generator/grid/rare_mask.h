#ifndef TERRANE_SERVER_GENERATOR_GRID_RARE_MASK_H_
#define TERRANE_SERVER_GENERATOR_GRID_RARE_MASK_H_

#include <cstdint>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Sets each tile with `probability`, which is at most Probability::kRareLimit.
// GenerateRandomMask() has only 16 bits of randomness per tile.
Mask GenerateRareMask(Arena& arena, const Rect& rect, uint64_t key,
                      Probability probability);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_RARE_MASK_H_
