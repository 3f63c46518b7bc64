#ifndef TERRANE_SERVER_GENERATOR_GRID_WHITE_NOISE_H_
#define TERRANE_SERVER_GENERATOR_GRID_WHITE_NOISE_H_

#include <cstdint>

#include "server/generator/grid/arena.h"
#include "server/generator/grid/field.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Returns an independent, uniformly distributed value in [0, 1) for each tile.
Field GenerateWhiteNoise(Arena& arena, const Rect& rect, uint64_t key,
                         bool along_x);

// Returns the tiles whose white noise is below `probability`.
Mask GenerateRandomMask(Arena& arena, const Rect& rect, uint64_t key,
                        const Field& probability);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_WHITE_NOISE_H_
