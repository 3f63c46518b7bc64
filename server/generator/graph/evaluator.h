#ifndef TERRANE_SERVER_GENERATOR_GRAPH_EVALUATOR_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_EVALUATOR_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/plan_cache.h"
#include "server/generator/graph/program.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Runs the evaluations of one world within its work budget. Each method returns
// InterruptedError() or RESOURCE_EXHAUSTED if an evaluation does not complete.
class Evaluator {
 public:
  // Reads `part` from an evaluation that covers it.
  using Callback = absl::FunctionRef<void(Evaluation&, const Rect& part)>;

  Evaluator(const Program& program, uint64_t seed, PlanCache& plans)
      : program_(program), seed_(seed), plans_(plans) {}

  // Calls `callback` for parts that cover `rect`, possibly twice for a tile. It
  // succeeds if every chunk that overlaps `rect` is within the budget, and
  // fails if `rect` contains a chunk that is not.
  absl::Status EvaluateArea(const RequiredMargins& margins, const Rect& rect,
                            Callback callback) const;

  // Runs `callback`, which may only read plans, with the budget of one chunk.
  absl::Status EvaluatePlans(
      absl::FunctionRef<void(Evaluation&)> callback) const;

 private:
  absl::Status EvaluateBlock(const RequiredMargins& margins, const Rect& block,
                             Callback callback) const;
  absl::Status Evaluate(const RequiredMargins& margins, const Rect& rect,
                        int64_t work_limit, Callback callback) const;

  const Program& program_;
  uint64_t seed_;
  PlanCache& plans_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_EVALUATOR_H_
