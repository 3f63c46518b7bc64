#ifndef TERRANE_SERVER_GENERATOR_GRAPH_GRAYSCALE_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_GRAYSCALE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/graph/evaluator.h"
#include "server/generator/graph/program.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Renders `output` as row-major gray levels, one byte per tile. The mapping
// from value to level does not depend on `rect`.
absl::StatusOr<std::vector<uint8_t>> RenderGrayscale(
    const Program& program, const StageOutput& output, const Rect& rect,
    const Evaluator& evaluator);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_GRAYSCALE_H_
