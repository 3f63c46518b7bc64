#include "server/generator/graph/evaluation.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <vector>

#include "common/check.h"

namespace terrane {

Evaluation::Evaluation(const Context& context, const RequiredMargins& margins,
                       const Rect& rect)
    : context_(context),
      margins_(margins),
      rect_(rect),
      values_(arena().Allocate<const void*>(margins.nodes.size())),
      is_profiled_(!context.plans.is_making_plan()) {
  WorkMeter::Charge(kWorkPerNode + (std::ssize(margins.nodes) / 4));
  std::fill_n(values_, margins.nodes.size(), nullptr);
}

const void* Evaluation::ComputeNode(int index) {
  const RequiredMargins::NodeMargin required = margins_.nodes[index];
  TERRANE_CHECK(required.is_required(), "a node read an undeclared input");
  const Graph::Node& node = context_.graph.node(index);
  const int reader_stage = stage_;
  SetStage(node.stage);
  WorkMeter::Charge(kWorkPerNode);
  void* value = arena().Allocate<std::byte>(Graph::kMaxValueBytes);
  node.compute(*this, rect_.Expand(required.margin()), value);
  values_[index] = value;
  SetStage(reader_stage);
  return value;
}

const Plan& Evaluation::GetPlan(uint64_t salt, Point region,
                                absl::FunctionRef<Plan()> make) const {
  return context_.plans.GetPlan({salt, region}, [&] {
    const Arena::Scope scope(arena());
    return make();
  });
}

Mask Evaluation::EvaluateMask(const MaskQuery& query, const Rect& rect) const {
  TERRANE_CHECK(std::max(rect.width, rect.height) <= kMaxQuerySide,
                "rect exceeds kMaxQuerySide");
  return Evaluation(context_, *query.margins, rect).Get(query.masks[0]);
}

std::vector<Bitmap> Evaluation::EvaluateToBitmaps(const MaskQuery& query,
                                                  const Rect& rect) const {
  std::vector<Bitmap> bitmaps;
  bitmaps.reserve(query.masks.size());
  for (size_t i = 0; i < query.masks.size(); ++i) bitmaps.emplace_back(rect);
  ForEachBlock(rect, [&](const Rect& block) {
    const Arena::Scope scope(arena());
    Evaluation nested(context_, *query.margins, block);
    for (size_t i = 0; i < bitmaps.size(); ++i)
      bitmaps[i].mutable_mask().Draw(nested.Get(query.masks[i]), block);
  });
  return bitmaps;
}

}  // namespace terrane
