#include "server/generator/compiler/graph_builder.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "common/format.h"

namespace terrane {

int GraphBuilder::Append(Graph::Node node) {
  // The masks of a query are not inputs, but evaluating them recurses as
  // deeply.
  PathTotals total = {.depth = std::exchange(pending_query_depth_, 0) + 1};
  for (const Input& input : node.inputs) {
    total.depth = std::max(total.depth, totals_[input.node].depth + 1);
    total.margin =
        MaxMargin(total.margin, totals_[input.node].margin + input.margin);
  }
  const int64_t margin = std::max({total.margin.left, total.margin.top,
                                   total.margin.right, total.margin.bottom});
  if (margin > kMaxMargin) {
    diagnostics_.ReportError(
        Format("margins add up to {} tiles here; the limit is {}", margin,
               kMaxMargin));
  }
  if (total.depth > kMaxDepth) {
    diagnostics_.ReportError(Format(
        "a chain of dependent operations exceeds the limit of {}", kMaxDepth));
  }
  if (totals_.size() >= kMaxNodes) {
    diagnostics_.ReportError(Format(
        "the recipe has more operations than the limit of {}", kMaxNodes));
  }
  totals_.push_back(total);
  return graph_.Append(std::move(node));
}

MaskQuery GraphBuilder::CreateQuery(std::vector<MaskId> masks) {
  MaskQuery query = graph_.CreateQuery(std::move(masks));
  diagnostics_.ReportIfError(graph_.CheckMemoryLimit(*query.margins));
  for (const MaskId mask : query.masks) {
    pending_query_depth_ =
        std::max(pending_query_depth_, totals_[mask.index].depth);
  }
  return query;
}

}  // namespace terrane
