#ifndef TERRANE_SERVER_GENERATOR_COMPILER_OP_BUILDER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_OP_BUILDER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/generator/compiler/diagnostics.h"
#include "server/generator/compiler/graph_builder.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/graph/graph.h"
#include "server/generator/grid/field.h"
#include "server/generator/grid/field_ops.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Adds the standard mask and field operations to a graph, with constant folding
// and common subexpression elimination. Operands are evaluated left to right,
// and an operand is skipped for a rectangle where the earlier ones determine
// the result. Most methods wrap the kernel of the same name in grid/.
class OpBuilder {
 public:
  static constexpr MaskId kNever = {0};
  static constexpr MaskId kAlways = {1};
  static MaskId FromBool(bool value) { return value ? kAlways : kNever; }

  // The operation that produced a field, before it was rounded or folded.
  struct Derivation {
    enum class Kind : uint8_t { kOther, kConstant, kApply, kSelect };

    Kind kind = Kind::kOther;
    FixedPoint constant;
    FieldOp op = FieldOp::kAdd;
    MaskId condition;
    FieldId left;
    FieldId right;
  };

  // `graph` must have no nodes.
  OpBuilder(GraphBuilder& graph, Diagnostics& diagnostics);

  MaskId And(MaskId a, MaskId b);
  MaskId Or(MaskId a, MaskId b);
  MaskId AndNot(MaskId a, MaskId b);
  MaskId Not(MaskId a);
  // The result at (x, y) is `a` at (x + dx, y + dy).
  MaskId SampleAtOffset(MaskId a, int64_t dx, int64_t dy);
  MaskId Dilate(MaskId a, int64_t radius_x, int64_t radius_y);
  MaskId FindSimplePoints(MaskId solid);
  MaskId MakeParityMask(int x_parity, int y_parity);
  MaskId MakeOutsideMask(const Rect& area);
  MaskId ExtractMask(FeatureSetId features, size_t index);
  MaskId CompareLess(const FieldId& a, const FieldId& b);
  MaskId GenerateRandomMask(uint64_t salt, const FieldId& probability);

  Derivation GetDerivation(const FieldId& field) const {
    return field.derivation < 0 ? Derivation() : derivations_[field.derivation];
  }

  FieldId MakeConstant(int64_t value);
  FieldId MakeConstant(FixedPoint number);
  FieldId Apply(FieldOp op, const FieldId& a, const FieldId& b);
  FieldId Select(MaskId condition, const FieldId& if_true,
                 const FieldId& if_false);
  FieldId SampleAtOffset(const FieldId& a, int64_t dx, int64_t dy);
  // Returns a field with one random value in [0, 1) per object of `features`,
  // on that object's tiles, and 1 elsewhere.
  FieldId MakeObjectRandomField(FeatureSetId features);
  // `op` is kMin or kMax.
  FieldId ComputeWindowExtremum(FieldOp op, const FieldId& a, int64_t radius_x,
                                int64_t radius_y);
  // Returns the mean of `a` within `radius` tiles along `axis`.
  FieldId ComputeWindowMean(const FieldId& a, Axis axis, int64_t radius);
  // Returns `function` of the coordinate along `axis`. Calls with equal `axis`
  // and `function_key` share a node, so the key must identify the function.
  FieldId MakeAxisField(Axis axis, Range range,
                        std::array<int64_t, 3> function_key,
                        const std::function<int64_t(int64_t)>& function);

 private:
  enum class Opcode : uint8_t;
  // An opcode and its operands.
  using Signature = std::array<int64_t, 5>;
  struct Sum {
    FieldOp op;
    FieldId left;
    FieldId right;
  };

  template <typename Compute>
  auto FindOrAddNode(Opcode op, std::array<int64_t, 4> operands,
                     std::vector<Input> inputs, Compute compute,
                     bool compact = false);
  template <typename Value>
  NodeId<Value> Translate(NodeId<Value> a, int64_t dx, int64_t dy);
  FieldId FoldOrApply(FieldOp op, const FieldId& a, const FieldId& b);
  FieldId RecordDerivation(FieldId field, const Derivation& derivation);
  MaskId SelectObjectsBelow(FeatureSetId features, int64_t threshold);
  // Returns `range`, or reports that it overflows a field.
  Range CheckFieldRange(Range range);
  std::optional<std::pair<FieldId, FieldId>> MoveTerm(const FieldId& sum,
                                                      const FieldId& other);

  GraphBuilder& graph_;
  Diagnostics& diagnostics_;
  absl::flat_hash_map<Signature, int> node_by_signature_;
  // The operands of the +, -, MakeObjectRandomField() and Not() nodes, by node
  // index, for algebraic simplification.
  absl::flat_hash_map<int, Sum> sums_;
  absl::flat_hash_map<int, FeatureSetId> random_field_sources_;
  absl::flat_hash_map<int, MaskId> negated_;
  std::vector<Derivation> derivations_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_OP_BUILDER_H_
