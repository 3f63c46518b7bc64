#ifndef TERRANE_SERVER_GENERATOR_GRAPH_WORK_BUDGET_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_WORK_BUDGET_H_

#include <cstdint>

namespace terrane {

// The limit on the work units (see WorkMeter) of generating one chunk with an
// empty plan cache. Lowering it, or raising a charge, breaks released recipes.
inline constexpr int64_t kChunkWorkBudget = 250'000'000;

// A global plan is made once for all chunks, so each is charged only its work
// divided by this.
inline constexpr int64_t kGlobalPlanDiscount = 16;

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_WORK_BUDGET_H_
