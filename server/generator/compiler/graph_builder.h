#ifndef TERRANE_SERVER_GENERATOR_COMPILER_GRAPH_BUILDER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_GRAPH_BUILDER_H_

#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "server/generator/compiler/diagnostics.h"
#include "server/generator/graph/graph.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Adds nodes to a Graph, and reports an error if the graph exceeds a limit.
class GraphBuilder {
 public:
  static constexpr int kMaxNodes = 4096;
  // Bounds the recursion depth of an Evaluation.
  static constexpr int kMaxDepth = 1024;
  static constexpr int kMaxMargin = 256;

  // `graph` must be empty.
  GraphBuilder(Graph& graph, Diagnostics& diagnostics)
      : graph_(graph), diagnostics_(diagnostics) {}

  // `compute(evaluation, rect)` returns a value that covers `rect`. It may read
  // only `inputs`, within their margins, and may skip any of them. Set
  // `compact` for a field that allocates at most one row or column.
  template <typename Compute>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): `inputs` is moved.
  auto AddNode(std::vector<Input> inputs, Compute compute,
               bool compact = false) {
    using Value = std::invoke_result_t<Compute, Evaluation&, const Rect&>;
    static_assert(sizeof(Value) <= Graph::kMaxValueBytes &&
                  std::is_trivially_destructible_v<Value>);
    return NodeId<Value>{
        Append({.inputs = std::move(inputs),
                .compute =
                    [compute = std::move(compute)](
                        Evaluation& evaluation, const Rect& rect, void* out) {
                      new (out) Value(compute(evaluation, rect));
                    },
                .tiles_per_value =
                    std::is_same_v<Value, Field> && !compact ? 1 : 32})};
  }

  // The query's depth counts toward the next node that is added, which must be
  // the one that evaluates it.
  MaskQuery CreateQuery(std::vector<MaskId> masks);
  MaskQuery CreateQuery(MaskId mask) { return CreateQuery(std::vector{mask}); }

 private:
  // The maxima over all paths of inputs that end at a node.
  struct PathTotals {
    int depth = 1;
    Margin margin;
  };

  int Append(Graph::Node node);

  Graph& graph_;
  Diagnostics& diagnostics_;
  std::vector<PathTotals> totals_;  // By node index.
  int pending_query_depth_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_GRAPH_BUILDER_H_
