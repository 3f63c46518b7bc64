#include "server/generator/graph/evaluator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/work_monitor.h"
#include "server/generator/graph/plan_ledger.h"
#include "server/generator/graph/work_budget.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {
namespace {

// Per-thread state that persists between evaluations.
struct ThreadScratch {
  Arena arena;
  PlanLedger plans;
  StageProfile profile;
};

absl::Status MakeBudgetError(const Program& program, const Rect& rect,
                             const StageProfile& profile) {
  const Rect chunks = program.description.GetOverlappingChunks(rect);
  // Clamping the work to the budget makes the message independent of the cache.
  // A global plan that exceeds its own limit would use up the budget too.
  const auto [stage, work] = profile.FindCostliestStage(program.work_budget);
  return absl::ResourceExhaustedError(Format(
      "{} exceeds the work budget of {} units: stage {} costs at least {}, "
      "including the plans that it reads. Reduce its `tries` or the distances "
      "in its conditions, or raise its `spacing`",
      rect.empty() ? "the spawn search"
                   : Format("chunk {},{}", chunks.x, chunks.y),
      program.work_budget, Quote(program.graph.stage_name(stage)), work));
}

}  // namespace

absl::Status Evaluator::EvaluateArea(const RequiredMargins& margins,
                                     const Rect& rect,
                                     Callback callback) const {
  absl::Status status;
  ForEachBlock(rect, [&](const Rect& block) {
    if (status.ok()) status = EvaluateBlock(margins, block, callback);
  });
  return status;
}

absl::Status Evaluator::EvaluateBlock(const RequiredMargins& margins,
                                      const Rect& block,
                                      Callback callback) const {
  const WorldDescription& world = program_.description;
  const Rect chunks = world.GetOverlappingChunks(block);
  if (block == world.GetChunkRect(chunks.x, chunks.y) ||
      program_.work_budget == WorkMeter::kUnlimited) {
    return Evaluate(margins, block, program_.work_budget, callback);
  }
  // A chunk overlaps at most four blocks, and reads no node or plan that none
  // of them reads. If each costs an eighth of the budget, the chunk is
  // therefore within it. Otherwise, only the chunk's own evaluation can tell.
  absl::Status status =
      Evaluate(margins, block, program_.work_budget / 8, callback);
  if (!absl::IsResourceExhausted(status)) return status;
  for (int64_t y = chunks.y; y < chunks.bottom(); ++y) {
    for (int64_t x = chunks.x; x < chunks.right(); ++x) {
      TERRANE_RETURN_IF_ERROR(
          Evaluate(margins, world.GetChunkRect(x, y), program_.work_budget,
                   [&](Evaluation& evaluation, const Rect& chunk) {
                     callback(evaluation, chunk.Intersect(block));
                   }));
    }
  }
  return absl::OkStatus();
}

absl::Status Evaluator::EvaluatePlans(
    absl::FunctionRef<void(Evaluation&)> callback) const {
  return Evaluate(
      {}, {}, program_.work_budget,
      [&](Evaluation& evaluation, const Rect&) { callback(evaluation); });
}

absl::Status Evaluator::Evaluate(const RequiredMargins& margins,
                                 const Rect& rect, int64_t work_limit,
                                 Callback callback) const {
  constexpr size_t kRetainedArenaBytes = size_t{4} << 20;
  thread_local ThreadScratch scratch;
  WorkMeter meter(work_limit);
  scratch.arena.Trim(kRetainedArenaBytes);
  scratch.plans.BeginEvaluation(
      plans_, {program_.digest, seed_}, meter,
      program_.work_budget == WorkMeter::kUnlimited
          ? WorkMeter::kUnlimited
          : program_.work_budget * kGlobalPlanDiscount);
  scratch.profile.Reset(program_.graph.stage_count(), meter);
  const Evaluation::Context context = {program_.graph, scratch.arena,
                                       scratch.plans, scratch.profile, seed_};
  try {
    const Arena::Scope scope(scratch.arena);
    Evaluation evaluation(context, margins, rect);
    callback(evaluation, rect);
    return absl::OkStatus();
  } catch (const WorkInterrupted&) {
    return InterruptedError();
  } catch (const WorkLimitExceeded&) {
    return MakeBudgetError(program_, rect, scratch.profile);
  }
}

}  // namespace terrane
