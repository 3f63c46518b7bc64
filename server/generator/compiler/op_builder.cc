#include "server/generator/compiler/op_builder.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "common/format.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/grid/field_ops.h"
#include "server/generator/grid/mask_ops.h"
#include "server/generator/grid/white_noise.h"

namespace terrane {

namespace {

bool FitsField(Range range) {
  return range.low >= INT32_MIN && range.high <= INT32_MAX;
}

int32_t GetObjectRandomValue(const Evaluation& evaluation,
                             const Object& object) {
  return static_cast<int32_t>(evaluation.DeriveKey(object.id) % kOne);
}

}  // namespace

enum class OpBuilder::Opcode : uint8_t {
  kAnd,
  kOr,
  kAndNot,
  kTranslate,
  kDilate,
  kSimplePoints,
  kParity,
  kOutside,
  kExtractMask,
  kLess,
  kRandomMask,
  kConstant,
  kApply,
  kSelect,
  kWindowExtremum,
  kWindowMean,
  kAxisField,
  kObjectRandomField,
  kObjectsBelow,
};

template <typename Compute>
auto OpBuilder::FindOrAddNode(Opcode op, std::array<int64_t, 4> operands,
                              std::vector<Input> inputs, Compute compute,
                              bool compact) {
  const auto [entry, added] = node_by_signature_.try_emplace(
      Signature{static_cast<int64_t>(op), operands[0], operands[1], operands[2],
                operands[3]});
  if (added)
    entry->second =
        graph_.AddNode(std::move(inputs), std::move(compute), compact).index;
  return NodeId<std::invoke_result_t<Compute, Evaluation&, const Rect&>>{
      entry->second};
}

OpBuilder::OpBuilder(GraphBuilder& graph, Diagnostics& diagnostics)
    : graph_(graph), diagnostics_(diagnostics) {
  for (const bool value : {false, true}) {
    graph.AddNode({}, [value](Evaluation&, const Rect& rect) {
      return Mask::Uniform(rect, value);
    });
  }
}

MaskId OpBuilder::And(MaskId a, MaskId b) {
  if (a == kNever || b == kAlways || a == b) return a;
  if (b == kNever || a == kAlways) return b;
  if (const auto found = negated_.find(b.index); found != negated_.end()) {
    return AndNot(a, found->second);
  }
  return FindOrAddNode(Opcode::kAnd, {a.index, b.index}, {a, b},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         const Mask& first = evaluation.Get(a);
                         return first.empty()
                                    ? first
                                    : terrane::And(evaluation.arena(), rect,
                                                   first, evaluation.Get(b));
                       });
}

MaskId OpBuilder::Or(MaskId a, MaskId b) {
  if (a == kAlways || b == kNever || a == b) return a;
  if (b == kAlways || a == kNever) return b;
  return FindOrAddNode(Opcode::kOr, {a.index, b.index}, {a, b},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         const Mask& first = evaluation.Get(a);
                         return first.full()
                                    ? first
                                    : terrane::Or(evaluation.arena(), rect,
                                                  first, evaluation.Get(b));
                       });
}

MaskId OpBuilder::AndNot(MaskId a, MaskId b) {
  if (a == kNever || b == kNever) return a;
  if (b == kAlways || a == b) return kNever;
  if (const auto found = negated_.find(b.index); found != negated_.end()) {
    return And(a, found->second);
  }
  const MaskId result = FindOrAddNode(
      Opcode::kAndNot, {a.index, b.index}, {a, b},
      [=](Evaluation& evaluation, const Rect& rect) {
        const Mask& first = evaluation.Get(a);
        return first.empty() ? first
                             : terrane::AndNot(evaluation.arena(), rect, first,
                                               evaluation.Get(b));
      });
  if (a == kAlways) negated_[result.index] = b;
  return result;
}

MaskId OpBuilder::Not(MaskId a) { return AndNot(kAlways, a); }

template <typename Value>
NodeId<Value> OpBuilder::Translate(NodeId<Value> a, int64_t dx, int64_t dy) {
  if (dx == 0 && dy == 0) return a;
  const Margin margin = MaxMargin(Margin{}, Margin{-dx, -dy, dx, dy});
  return FindOrAddNode(
      Opcode::kTranslate, {a.index, dx, dy}, {{a, margin}},
      [=](Evaluation& evaluation, const Rect&) {
        return evaluation.Get(a).Translate(-dx, -dy);
      },
      /*compact=*/true);
}

MaskId OpBuilder::SampleAtOffset(MaskId a, int64_t dx, int64_t dy) {
  return a == kNever || a == kAlways ? a : Translate(a, dx, dy);
}

MaskId OpBuilder::Dilate(MaskId a, int64_t radius_x, int64_t radius_y) {
  if (a == kNever || a == kAlways || (radius_x == 0 && radius_y == 0)) return a;
  return FindOrAddNode(Opcode::kDilate, {a.index, radius_x, radius_y},
                       {{a, Margin::Symmetric(radius_x, radius_y)}},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         return terrane::Dilate(evaluation.arena(), rect,
                                                evaluation.Get(a), radius_x,
                                                radius_y);
                       });
}

MaskId OpBuilder::FindSimplePoints(MaskId solid) {
  return FindOrAddNode(Opcode::kSimplePoints, {solid.index},
                       {{solid, Margin::Uniform(1)}},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         return terrane::FindSimplePoints(
                             evaluation.arena(), rect, evaluation.Get(solid));
                       });
}

MaskId OpBuilder::MakeParityMask(int x_parity, int y_parity) {
  return FindOrAddNode(Opcode::kParity, {x_parity, y_parity}, {},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         return terrane::MakeParityMask(
                             evaluation.arena(), rect, x_parity, y_parity);
                       });
}

MaskId OpBuilder::MakeOutsideMask(const Rect& area) {
  return FindOrAddNode(
      Opcode::kOutside, {area.x, area.y, area.width, area.height}, {},
      [=](Evaluation& evaluation, const Rect& rect) {
        if (area.Contains(rect)) return Mask::Uniform(rect, false);
        const MutableMask target =
            MutableMask::AllocateZeroed(evaluation.arena(), rect);
        target.Fill(rect);
        target.Fill(area, false);
        return DetectUniformFill(target.mask());
      });
}

MaskId OpBuilder::ExtractMask(FeatureSetId features, size_t index) {
  return FindOrAddNode(Opcode::kExtractMask,
                       {features.index, static_cast<int64_t>(index)},
                       {features}, [=](Evaluation& evaluation, const Rect&) {
                         return evaluation.Get(features).masks[index];
                       });
}

// For a comparison of `sum` with `other`, moves the last term of `sum` to the
// other side if that side then still varies along only one axis. For example,
// `y - skyline > 6` never computes a full field.
std::optional<std::pair<FieldId, FieldId>> OpBuilder::MoveTerm(
    const FieldId& sum, const FieldId& other) {
  const auto found = sums_.find(sum.node.index);
  if (found == sums_.end() || sum.uniformity.any()) return std::nullopt;
  const auto [op, first_term, term] = found->second;
  const FieldOp inverse =
      op == FieldOp::kAdd ? FieldOp::kSubtract : FieldOp::kAdd;
  if (!(term.uniformity & other.uniformity).any() ||
      !FitsField(ComputeRange(inverse, other.range, term.range)))
    return std::nullopt;
  return std::pair(first_term, Apply(inverse, other, term));
}

MaskId OpBuilder::CompareLess(const FieldId& a, const FieldId& b) {
  if (a.range.high < b.range.low) return kAlways;
  if (a.range.low >= b.range.high) return kNever;
  if (const auto found = random_field_sources_.find(a.node.index);
      found != random_field_sources_.end() && b.range.is_constant())
    return SelectObjectsBelow(found->second, b.range.low);
  if (const auto rewritten = MoveTerm(a, b))
    return CompareLess(rewritten->first, rewritten->second);
  if (const auto rewritten = MoveTerm(b, a))
    return CompareLess(rewritten->second, rewritten->first);
  return FindOrAddNode(Opcode::kLess, {a.node.index, b.node.index},
                       {a.node, b.node},
                       [=](Evaluation& evaluation, const Rect& rect) {
                         return terrane::CompareLess(evaluation.arena(), rect,
                                                     evaluation.Get(a.node),
                                                     evaluation.Get(b.node));
                       });
}

MaskId OpBuilder::GenerateRandomMask(uint64_t salt,
                                     const FieldId& probability) {
  if (probability.range.high <= 0) return kNever;
  if (probability.range.low >= kOne) return kAlways;
  return FindOrAddNode(
      Opcode::kRandomMask, {static_cast<int64_t>(salt), probability.node.index},
      {probability.node}, [=](Evaluation& evaluation, const Rect& rect) {
        return terrane::GenerateRandomMask(evaluation.arena(), rect,
                                           evaluation.DeriveKey(salt),
                                           evaluation.Get(probability.node));
      });
}

Range OpBuilder::CheckFieldRange(Range range) {
  if (FitsField(range)) return range;
  diagnostics_.ReportError(
      Format("a value could reach {}; a field's range is -32768 to 32767",
             (range.high > INT32_MAX ? range.high : range.low) / kOne));
  return {kOne, kOne};
}

FieldId OpBuilder::MakeConstant(int64_t value) {
  const Range range = CheckFieldRange({value, value});
  return {FindOrAddNode(
              Opcode::kConstant, {range.low}, {},
              [=](Evaluation& evaluation, const Rect& rect) {
                return MakeConstantField(evaluation.arena(), rect, range.low);
              },
              /*compact=*/true),
          range,
          {true, true}};
}

FieldId OpBuilder::Apply(FieldOp op, const FieldId& a, const FieldId& b) {
  const Range range = CheckFieldRange(ComputeRange(op, a.range, b.range));
  if (range.is_constant()) return MakeConstant(range.low);
  if (b.range.is_constant() && b.range.low == 0 &&
      (op == FieldOp::kAdd || op == FieldOp::kSubtract))
    return a;
  if (b.range.is_constant() && b.range.low == kOne && op == FieldOp::kMultiply)
    return a;
  const Uniformity uniformity = a.uniformity & b.uniformity;
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    const Field& first = evaluation.Get(a.node);
    const Range bounds = ComputeRange(op, first.range, b.range);
    return bounds.is_constant()
               ? MakeConstantField(evaluation.arena(), rect, bounds.low)
               : terrane::Apply(evaluation.arena(), rect, op, first,
                                evaluation.Get(b.node));
  };
  const NodeId<Field> node = FindOrAddNode(
      Opcode::kApply, {static_cast<int64_t>(op), a.node.index, b.node.index},
      {a.node, b.node}, compute, uniformity.any());
  if (op == FieldOp::kAdd || op == FieldOp::kSubtract)
    sums_[node.index] = {op, a, b};
  return {node, range, uniformity};
}

FieldId OpBuilder::Select(MaskId condition, const FieldId& if_true,
                          const FieldId& if_false) {
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    const Mask& mask = evaluation.Get(condition);
    if (mask.full()) return evaluation.Get(if_true.node);
    if (mask.empty()) return evaluation.Get(if_false.node);
    return terrane::Select(evaluation.arena(), rect, mask,
                           evaluation.Get(if_true.node),
                           evaluation.Get(if_false.node));
  };
  return {
      FindOrAddNode(Opcode::kSelect,
                    {condition.index, if_true.node.index, if_false.node.index},
                    {condition, if_true.node, if_false.node}, compute),
      {std::min(if_true.range.low, if_false.range.low),
       std::max(if_true.range.high, if_false.range.high)}};
}

FieldId OpBuilder::SampleAtOffset(const FieldId& a, int64_t dx, int64_t dy) {
  return {Translate(a.node, a.uniformity.equal_columns ? 0 : dx,
                    a.uniformity.equal_rows ? 0 : dy),
          a.range, a.uniformity};
}

FieldId OpBuilder::MakeObjectRandomField(FeatureSetId features) {
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    Field out = Field::Allocate(evaluation.arena(), rect);
    out.range = {0, kOne};
    std::fill_n(out.values, out.stride * rect.height, kOne);
    for (const Object& object : evaluation.Get(features).objects) {
      if (!object.rect.Overlaps(rect)) continue;
      const Field part = out.Crop(object.rect.Intersect(rect));
      WorkMeter::Charge(kWorkPerObject + (4 * part.rect.height));
      for (int64_t row = 0; row < part.rect.height; ++row) {
        std::fill_n(part.GetRow(row), part.rect.width,
                    GetObjectRandomValue(evaluation, object));
      }
    }
    return out;
  };
  const NodeId<Field> node = FindOrAddNode(
      Opcode::kObjectRandomField, {features.index}, {features}, compute);
  random_field_sources_[node.index] = features;
  return {node, {0, kOne}};
}

// Computes MakeObjectRandomField(features) < threshold without a field.
// Requires `threshold` <= 1.
MaskId OpBuilder::SelectObjectsBelow(FeatureSetId features, int64_t threshold) {
  return FindOrAddNode(
      Opcode::kObjectsBelow, {features.index, threshold}, {features},
      [=](Evaluation& evaluation, const Rect& rect) {
        const MutableMask target =
            MutableMask::AllocateZeroed(evaluation.arena(), rect);
        for (const Object& object : evaluation.Get(features).objects)
          target.Fill(object.rect,
                      GetObjectRandomValue(evaluation, object) < threshold);
        return DetectUniformFill(target.mask());
      });
}

FieldId OpBuilder::ComputeWindowExtremum(FieldOp op, const FieldId& a,
                                         int64_t radius_x, int64_t radius_y) {
  if (a.uniformity.equal_rows) radius_y = 0;
  if (a.uniformity.equal_columns) radius_x = 0;
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    return terrane::ComputeWindowExtremum(evaluation.arena(), rect, op,
                                          evaluation.Get(a.node), radius_x,
                                          radius_y);
  };
  return {FindOrAddNode(
              Opcode::kWindowExtremum,
              {static_cast<int64_t>(op), a.node.index, radius_x, radius_y},
              {{a.node, Margin::Symmetric(radius_x, radius_y)}}, compute,
              a.uniformity.any()),
          a.range, a.uniformity};
}

FieldId OpBuilder::ComputeWindowMean(const FieldId& a, Axis axis,
                                     int64_t radius) {
  if (radius == 0) return a;
  const auto window_size = static_cast<int32_t>((2 * radius) + 1);
  const auto reciprocal =
      static_cast<int32_t>(ApplyOperator('/', FixedPoint::FromInteger(1),
                                         FixedPoint::FromInteger(window_size))
                               ->raw());
  const Range range = ComputeRange(
      FieldOp::kScale,
      CheckFieldRange({a.range.low * window_size, a.range.high * window_size}),
      {reciprocal, reciprocal});
  if (range.is_constant()) return MakeConstant(range.low);
  const Margin margin =
      Margin::AlongAxis(axis, a.uniformity.IsUniformAlong(axis) ? 0 : radius);
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    return ComputeWindowSum(evaluation.arena(), rect, evaluation.Get(a.node),
                            axis, radius, reciprocal);
  };
  return {FindOrAddNode(Opcode::kWindowMean,
                        {a.node.index, static_cast<int64_t>(axis), radius},
                        {{a.node, margin}}, compute, a.uniformity.any()),
          range, a.uniformity};
}

FieldId OpBuilder::MakeAxisField(
    Axis axis, Range range, std::array<int64_t, 3> function_key,
    const std::function<int64_t(int64_t)>& function) {
  const bool one_row = axis == Axis::kX;
  const auto compute = [=](Evaluation& evaluation, const Rect& rect) {
    Field out = Field::Allocate(evaluation.arena(), rect, {one_row, !one_row});
    WorkMeter::Charge(8 * (one_row ? rect.width : rect.height));
    Range actual = {range.high, range.low};
    for (int64_t i = 0; i < (one_row ? rect.width : rect.height); ++i) {
      const int64_t value = function(i + (one_row ? rect.x : rect.y));
      actual = {std::min(actual.low, value), std::max(actual.high, value)};
      if (one_row) {
        out.values[i] = value;
      } else {
        std::fill_n(out.GetRow(i), Field::kLanes, value);
      }
    }
    out.range = actual;
    return out;
  };
  return {FindOrAddNode(Opcode::kAxisField,
                        {static_cast<int64_t>(axis), function_key[0],
                         function_key[1], function_key[2]},
                        {}, compute, /*compact=*/true),
          CheckFieldRange(range),
          {one_row, !one_row}};
}

}  // namespace terrane
