#include "server/generator/graph/grayscale.h"

#include <algorithm>
#include <cstdint>
#include <variant>
#include <vector>

#include "common/status_macros.h"

namespace terrane {
namespace {

// Returns the values that map to black and white. A field's static range is
// often far wider than its actual values, so those are sampled on a grid over
// the world.
absl::StatusOr<Range> ComputeDisplayRange(const WorldDescription& world,
                                          const FieldId& id,
                                          const RequiredMargins& margins,
                                          const Evaluator& evaluator) {
  if (id.range.low >= 0 && id.range.high <= kOne) return Range{0, kOne};
  constexpr int64_t kSamplesPerSide = 12;
  const Rect area = Rect{0, 0, 1, 1}.Expand(8192).Intersect(world.bounds);
  Range sampled = {id.range.high, id.range.low};
  for (int64_t i = 0; i < kSamplesPerSide * kSamplesPerSide; ++i) {
    const Point tile = {area.x + ((area.width - 1) * (i % kSamplesPerSide) /
                                  (kSamplesPerSide - 1)),
                        area.y + ((area.height - 1) * (i / kSamplesPerSide) /
                                  (kSamplesPerSide - 1))};
    const auto sample = [&](Evaluation& evaluation, const Rect&) {
      const int64_t value = evaluation.Get(id.node).At(tile);
      sampled = {std::min(sampled.low, value), std::max(sampled.high, value)};
    };
    TERRANE_RETURN_IF_ERROR(
        evaluator.EvaluateArea(margins, Rect::FromPoint(tile), sample));
  }
  const int64_t padding = (sampled.high - sampled.low) / 8;
  if (padding == 0) return id.range;
  return Range{std::max(sampled.low - padding, id.range.low),
               std::min(sampled.high + padding, id.range.high)};
}

}  // namespace

absl::StatusOr<std::vector<uint8_t>> RenderGrayscale(
    const Program& program, const StageOutput& output, const Rect& rect,
    const Evaluator& evaluator) {
  const auto* field = std::get_if<FieldId>(&output);
  const Input root =
      field != nullptr ? Input(field->node) : Input(std::get<MaskId>(output));
  const RequiredMargins margins =
      program.graph.ComputeRequiredMargins({&root, 1});
  // Compilation checks the limit only for the outputs that chunks depend on.
  TERRANE_RETURN_IF_ERROR(program.graph.CheckMemoryLimit(margins));
  Range display_range;
  if (field != nullptr) {
    TERRANE_ASSIGN_OR_RETURN(
        display_range,
        ComputeDisplayRange(program.description, *field, margins, evaluator));
  }
  const int64_t span =
      std::max<int64_t>(display_range.high - display_range.low, 1);
  std::vector<uint8_t> levels(rect.width * rect.height);
  const auto render_part = [&](Evaluation& evaluation, const Rect& part) {
    WorkMeter::CountUncharged(3 * part.width * part.height);
    if (field == nullptr) {
      evaluation.Get(std::get<MaskId>(output)).ForEach(part, [&](Point tile) {
        levels[rect.ToIndex(tile)] = UINT8_MAX;
      });
      return;
    }
    const Field& values = evaluation.Get(field->node);
    for (int64_t y = part.y; y < part.bottom(); ++y) {
      for (int64_t x = part.x; x < part.right(); ++x) {
        const int64_t offset =
            std::clamp<int64_t>(values.At({x, y}) - display_range.low, 0, span);
        levels[rect.ToIndex({x, y})] =
            ((offset * UINT8_MAX) + (span / 2)) / span;
      }
    }
  };
  TERRANE_RETURN_IF_ERROR(evaluator.EvaluateArea(margins, rect, render_part));
  return levels;
}

}  // namespace terrane
