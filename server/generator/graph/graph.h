#ifndef TERRANE_SERVER_GENERATOR_GRAPH_GRAPH_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_GRAPH_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "server/generator/grid/field.h"
#include "server/generator/grid/mask.h"
#include "server/generator/grid/rect.h"

namespace terrane {

class Evaluation;
struct FeatureSet;

// Identifies a node whose value is a Field, a Mask or a FeatureSet.
template <typename Value>
struct NodeId {
  int index = 0;

  friend bool operator==(NodeId, NodeId) = default;
};

using MaskId = NodeId<Mask>;
using FeatureSetId = NodeId<FeatureSet>;

// A field node, with the properties that are known at compile time.
struct FieldId {
  NodeId<Field> node;
  Range range;
  Uniformity uniformity;
};

// An edge of the graph: the node that is read, and the margin by which the read
// extends beyond the reader's own rectangle.
struct Input {
  // NOLINTBEGIN(google-explicit-constructor): allows a list of ids as inputs.
  template <typename Value>
  Input(NodeId<Value> id, const Margin& read_margin = {})
      : node(id.index), margin(read_margin) {}
  // NOLINTEND(google-explicit-constructor)

  int node;
  Margin margin;
};

// The margin with which each node must be computed so that a set of root nodes
// can be computed for any rectangle.
struct RequiredMargins {
  // Negative if the roots do not depend on the node.
  struct NodeMargin {
    int16_t left = -1;
    int16_t top = -1;
    int16_t right = -1;
    int16_t bottom = -1;

    bool is_required() const { return left >= 0; }
    Margin margin() const { return {left, top, right, bottom}; }
  };

  std::vector<NodeMargin> nodes;
};

// A set of masks that a plan may evaluate on arbitrary rectangles.
struct MaskQuery {
  // False for a default-constructed query.
  explicit operator bool() const { return margins != nullptr; }

  std::vector<MaskId> masks;
  std::shared_ptr<const RequiredMargins> margins;
};

// A compiled recipe as a dataflow graph. Each node, whether a stage or an
// operation of a formula, computes a value for an entire rectangle. Nodes are
// in topological order and do not store a seed, so one graph serves every seed.
class Graph {
 public:
  // The limit on the field values of one chunk, including margins.
  static constexpr int64_t kMaxFieldValues = int64_t{1} << 21;
  static constexpr size_t kMaxValueBytes = sizeof(Field);

  struct Node {
    std::vector<Input> inputs;
    // Constructs the node's value for a rectangle in `out`, which has
    // kMaxValueBytes.
    std::function<void(Evaluation&, const Rect&, void* out)> compute;
    // The number of tiles that use the memory of one field value.
    int tiles_per_value = 1;
    int stage = 0;  // Set by Append().
  };

  const Node& node(int index) const { return nodes_[index]; }
  // The approximate heap usage, including that of the queries.
  size_t bytes() const;

  // Stage 0 has the nodes that belong to no stage of the recipe.
  size_t stage_count() const { return stage_names_.size(); }
  const std::string& stage_name(int stage) const { return stage_names_[stage]; }
  // Subsequent nodes belong to the new stage.
  void BeginStage(std::string name) { stage_names_.push_back(std::move(name)); }

  // Returns the new node's index.
  int Append(Node node);
  MaskQuery CreateQuery(std::vector<MaskId> masks);

  // Propagates margins backward from `roots`.
  RequiredMargins ComputeRequiredMargins(std::span<const Input> roots) const;
  // Returns INVALID_ARGUMENT if evaluating one chunk with `margins` would
  // exceed kMaxFieldValues. The message names the costliest stages.
  absl::Status CheckMemoryLimit(const RequiredMargins& margins) const;

 private:
  std::vector<Node> nodes_;
  std::vector<std::string> stage_names_ = {"(layers)"};
  size_t query_bytes_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_GRAPH_H_
