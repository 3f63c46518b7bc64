#ifndef TERRANE_SERVER_GENERATOR_GRAPH_EVALUATION_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_EVALUATION_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/generator/graph/graph.h"
#include "server/generator/graph/plan.h"
#include "server/generator/graph/plan_ledger.h"
#include "server/generator/graph/stage_profile.h"
#include "server/generator/grid/arena.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Evaluates a graph for one rectangle. Nodes are computed lazily, on the first
// Get(), so an ocean chunk never computes its forests. Every method may throw
// as WorkMeter::Charge() does.
class Evaluation {
 public:
  struct Context {
    const Graph& graph;
    Arena& arena;
    PlanLedger& plans;
    StageProfile& profile;
    uint64_t seed;
  };

  // Node values are valid until the arena's current scope ends.
  Evaluation(const Context& context, const RequiredMargins& margins,
             const Rect& rect);

  Arena& arena() const { return context_.arena; }

  // Attributes subsequent work to `stage`. Get() does this for each node.
  void SetStage(int stage) {
    if (stage == stage_ || !is_profiled_) return;
    stage_ = stage;
    context_.profile.SwitchStage(stage);
  }

  // Returns the hash key from which a stage derives its randomness.
  uint64_t DeriveKey(uint64_t salt) const {
    return MixBits(MixBits(context_.seed + kGoldenRatio) ^ salt);
  }

  template <typename Value>
  const Value& Get(NodeId<Value> id) {
    const void* value = values_[id.index];
    return *static_cast<const Value*>(value != nullptr ? value
                                                       : ComputeNode(id.index));
  }

  // Returns the cached plan for `salt` and `region`, calling `make` on a miss.
  // The reference is valid until the outermost Evaluation ends, or the global
  // plan that is being made is complete. `region` may be PlanId::kGlobal.
  const Plan& GetPlan(uint64_t salt, Point region,
                      absl::FunctionRef<Plan()> make) const;

  static constexpr int64_t kMaxQuerySide = 512;

  // Evaluates the first mask of `query`. Call it only to make a plan. `rect` is
  // at most kMaxQuerySide per side, and the result is valid until the arena's
  // current scope ends.

  Mask EvaluateMask(const MaskQuery& query, const Rect& rect) const;
  // Evaluates all masks of `query`, for a `rect` of any size.
  std::vector<Bitmap> EvaluateToBitmaps(const MaskQuery& query,
                                        const Rect& rect) const;

 private:
  static constexpr int64_t kWorkPerNode = 24;

  const void* ComputeNode(int index);

  const Context& context_;
  const RequiredMargins& margins_;
  Rect rect_;
  const void** values_;
  bool is_profiled_;  // False for the nested evaluations of a plan.
  int stage_ = 0;
};

// Calls `visit(block)` for a partition of `rect` into blocks whose fields fit
// in the CPU cache.
template <typename Visit>
void ForEachBlock(const Rect& rect, Visit visit) {
  // With typical margins, a block is just under four mask words wide.
  constexpr int64_t kWidth = 240;
  constexpr int64_t kHeight = 96;
  // A thin remainder would be mostly margin, so merge it into the previous
  // block.
  const auto block_size = [](int64_t remaining, int64_t preferred) {
    return remaining <= preferred + (preferred / 8) ? remaining : preferred;
  };
  for (int64_t y = rect.y; y < rect.bottom();) {
    const int64_t height = block_size(rect.bottom() - y, kHeight);
    for (int64_t x = rect.x; x < rect.right();) {
      const int64_t width = block_size(rect.right() - x, kWidth);
      visit(Rect{x, y, width, height});
      x += width;
    }
    y += height;
  }
}

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_EVALUATION_H_
