#include "server/generator/compiler/chance_compiler.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/grid/rare_mask.h"

namespace terrane {
namespace {

using Derivation = OpBuilder::Derivation;

// A field cannot hold a rare chance, so the formula that derived it is compiled
// again with its small terms multiplied by 2^26.
class RareChanceCompiler {
 public:
  RareChanceCompiler(ProgramBuilder& builder, uint64_t salt)
      : builder_(builder), ops_(builder.ops()), salt_(salt) {}

  // Returns nullopt if the field's own precision suffices.
  std::optional<MaskId> Compile(const FieldId& chance) {
    return Memoize(masks_, chance, [&]() -> std::optional<MaskId> {
      const Derivation derivation = ops_.GetDerivation(chance);
      return derivation.kind == Derivation::Kind::kSelect
                 ? CompileSelect(derivation)
                 : CompileRare(chance);
    });
  }

 private:
  static constexpr int kMaxDepth = 256;
  // The field value of a magnified constant is its raw value times this.
  static constexpr int64_t kValuePerRaw = 1 << 10;
  static constexpr int64_t kMagnifiedLimit =
      Probability::kRareLimit * kValuePerRaw;

  template <typename Value>
  using Memo = absl::flat_hash_map<int, std::optional<Value>>;

  // A formula is a graph, in which a value may have exponentially many paths.
  template <typename Value, typename Compute>
  std::optional<Value> Memoize(Memo<Value>& memo, const FieldId& field,
                               Compute compute) {
    if (field.derivation < 0) return std::nullopt;
    if (const auto found = memo.find(field.derivation); found != memo.end())
      return found->second;
    // Folded operations do not count toward the depth of the graph.
    if (depth_ == kMaxDepth) return std::nullopt;
    ++depth_;
    const std::optional<Value> value = compute();
    --depth_;
    memo.emplace(field.derivation, value);
    return value;
  }

  // A branch that is not rare keeps the tiles that it has without the other.
  std::optional<MaskId> CompileSelect(const Derivation& select) {
    const std::optional<MaskId> rare_true = Compile(select.left);
    const std::optional<MaskId> rare_false = Compile(select.right);
    if (!rare_true && !rare_false) return std::nullopt;
    const auto restrict_branch = [&](MaskId where, std::optional<MaskId> rare,
                                     const FieldId& chance) {
      return ops_.And(where,
                      rare ? *rare : ops_.GenerateRandomMask(salt_, chance));
    };
    const MaskId first =
        restrict_branch(select.condition, rare_true, select.left);
    return ops_.Or(first, restrict_branch(ops_.Not(select.condition),
                                          rare_false, select.right));
  }

  // Samples the maximum of `chance`, and thins the result by the remaining
  // factor.
  std::optional<MaskId> CompileRare(const FieldId& chance) {
    const std::optional<FieldId> magnified = Magnify(chance);
    if (!magnified || magnified->range.high <= 0 ||
        magnified->range.high >= kMagnifiedLimit)
      return std::nullopt;
    builder_.MarkHasRareChance();
    const Probability max = {CeilDiv(magnified->range.high, kValuePerRaw)};
    const MaskId sampled = builder_.graph().AddNode(
        {},
        [max, salt = Hash(salt_, 0)](Evaluation& evaluation, const Rect& rect) {
          return GenerateRareMask(evaluation.arena(), rect,
                                  evaluation.DeriveKey(salt), max);
        });
    const FieldId positive =
        ops_.Apply(FieldOp::kMax, *magnified, ops_.MakeConstant(0));
    const FieldId factor = ops_.Apply(
        FieldOp::kDivide, positive, ops_.MakeConstant(max.raw * kValuePerRaw));
    return ops_.And(sampled, ops_.GenerateRandomMask(salt_, factor));
  }

  static bool IsSmall(const FieldId& field) {
    return std::max(-field.range.low, field.range.high) < 32;
  }

  // Returns `field` times 2^26, or nullopt if that does not fit in a field or
  // is no more precise.
  std::optional<FieldId> Magnify(const FieldId& field) {
    if (!IsSmall(field)) return std::nullopt;
    return Memoize(fields_, field, [&]() -> std::optional<FieldId> {
      const Derivation derivation = ops_.GetDerivation(field);
      if (derivation.kind == Derivation::Kind::kConstant)
        return ops_.MakeConstant(derivation.constant.raw() * kValuePerRaw);
      const std::optional<FieldId> left = Magnify(derivation.left);
      if (derivation.kind == Derivation::Kind::kApply)
        return MagnifyOperation(derivation, left);
      const std::optional<FieldId> right = Magnify(derivation.right);
      if (!left || !right) return std::nullopt;
      return ops_.Select(derivation.condition, *left, *right);
    });
  }

  std::optional<FieldId> MagnifyOperation(const Derivation& operation,
                                          const std::optional<FieldId>& left) {
    const FieldOp op = operation.op;
    const bool is_product = op == FieldOp::kMultiply || op == FieldOp::kScale;
    if (left && (is_product || op == FieldOp::kDivide))
      return TryApply(op, *left, operation.right);
    if (op == FieldOp::kScale) {
      const int64_t factor = operation.right.range.low * kValuePerRaw;
      if (std::abs(factor) > INT32_MAX) return std::nullopt;
      return TryApply(FieldOp::kMultiply, operation.left,
                      ops_.MakeConstant(factor));
    }
    const std::optional<FieldId> right = Magnify(operation.right);
    if (right && is_product) return TryApply(op, operation.left, *right);
    if (!left || !right || op == FieldOp::kRoundDown) return std::nullopt;
    return TryApply(op, *left, *right);
  }

  std::optional<FieldId> TryApply(FieldOp op, const FieldId& a,
                                  const FieldId& b) {
    const Range range = ComputeRange(op, a.range, b.range);
    if (range.low < INT32_MIN || range.high > INT32_MAX) return std::nullopt;
    return ops_.Apply(op, a, b);
  }

  ProgramBuilder& builder_;
  OpBuilder& ops_;
  uint64_t salt_;
  int depth_ = 0;
  Memo<MaskId> masks_;
  Memo<FieldId> fields_;
};

}  // namespace

Probability ToProbability(ProgramBuilder& builder, FixedPoint chance) {
  if (builder.is_current_version() && chance.raw() > 0 &&
      chance.raw() < Probability::kRareLimit) {
    builder.MarkHasRareChance();
    return {chance.raw()};
  }
  return {chance.ToFieldValue() << kFractionBits};
}

void CheckChanceRange(ProgramBuilder& builder, const FieldId& chance) {
  if (!builder.is_current_version()) return;
  absl::flat_hash_set<int> visited;
  for (std::vector<FieldId> pending = {chance}; !pending.empty();) {
    const FieldId field = pending.back();
    pending.pop_back();
    const Derivation derivation = builder.ops().GetDerivation(field);
    if (derivation.kind == Derivation::Kind::kSelect) {
      if (visited.insert(field.derivation).second)
        pending.insert(pending.end(), {derivation.left, derivation.right});
      continue;
    }
    const bool is_constant = derivation.kind == Derivation::Kind::kConstant;
    const auto to_number = [&](int64_t value) {
      return is_constant ? derivation.constant
                         : FixedPoint::FromRaw(value * kOne);
    };
    const FixedPoint low = to_number(field.range.low);
    const FixedPoint high = to_number(field.range.high);
    if (low <= FixedPoint::FromInteger(1) && high >= FixedPoint()) continue;
    builder.diagnostics().ReportError(
        Format("must be from 0 to 1, not {}{}", low.ToString(),
               low == high ? "" : " to " + high.ToString()));
  }
}

MaskId CompileRandomMask(ProgramBuilder& builder, uint64_t salt,
                         const FieldId& chance) {
  if (builder.is_current_version() && builder.diagnostics().ok()) {
    if (const auto rare = RareChanceCompiler(builder, salt).Compile(chance))
      return *rare;
  }
  return builder.ops().GenerateRandomMask(salt, chance);
}

}  // namespace terrane
