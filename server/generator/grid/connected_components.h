#ifndef TERRANE_SERVER_GENERATOR_GRID_CONNECTED_COMPONENTS_H_
#define TERRANE_SERVER_GENERATOR_GRID_CONNECTED_COMPONENTS_H_

#include <cstdint>

#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

// The 4-connected components of a mask's set tiles.

namespace terrane {

// A tie goes to the component that starts first in row-major order.
Bitmap FindLargestComponent(const Mask& mask);

// Returns an empty bitmap if `tile` is not set.
Bitmap FindComponentAt(const Mask& mask, Point tile);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRID_CONNECTED_COMPONENTS_H_
