#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/grid/perlin.h"
#include "server/generator/grid/white_noise.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::noise_stage {
namespace {

using enum Param::Type;

constexpr std::string_view kShapes[] = {"perlin", "ridged", "white"};
constexpr Param kShape = {.name = "shape",
                          .type = kChoice,
                          .default_text = "perlin",
                          .description =
                              "`perlin` is smooth. `ridged` has sharp crests "
                              "near 1. `white` is independent for each tile, "
                              "and ignores all other keys except `along_x`.",
                          .choices = kShapes};
constexpr Param kFrequency = {
    "frequency",
    kNumber,
    "0.02",
    "The first octave's frequency in cycles per "
    "tile: 0.01 gives features about 100 tiles wide. "
    "It must not be within 1/256 of a positive integer.",
    0.00001,
    4};
constexpr Param kOctaves = {"octaves", kInteger,
                            "3",       "The number of octaves that are summed.",
                            1,         Fractal::kMaxOctaves};
constexpr Param kGain = {
    "gain", kNumber,
    "0.5",  "The amplitude of each octave relative to the previous one.",
    0,      1};
constexpr Param kLacunarity = {
    "lacunarity",
    kNumber,
    "2",
    "The frequency of each octave relative to the previous one. No octave's "
    "frequency may exceed 16.",
    1,
    8};
constexpr Param kSquash = {"squash",
                           kNumber,
                           "1",
                           "The ratio of vertical to horizontal frequency: 2 "
                           "makes features half as tall.",
                           0.01,
                           100};
constexpr Param kAlongX = {
    "along_x", kBool, "false",
    "All rows are equal, as for a skyline. Only one row is computed."};
constexpr const Param* kParams[] = {
    &kShape, &kFrequency, &kOctaves, &kGain, &kLacunarity, &kSquash, &kAlongX};

Fractal ReadFractal(const ParamReader& params) {
  constexpr FixedPoint kMaxFrequency = FixedPoint::FromInteger(16);
  const auto multiply = [](FixedPoint a, FixedPoint b) {
    return *ApplyOperator('*', a, b);
  };
  Fractal fractal;
  FixedPoint frequency = params.GetNumber(kFrequency);
  FixedPoint amplitude = FixedPoint::FromInteger(1);
  const FixedPoint squash = params.GetNumber(kSquash);
  const FixedPoint gain = params.GetNumber(kGain);
  const FixedPoint lacunarity = params.GetNumber(kLacunarity);
  int64_t total = 0;
  for (int64_t remaining = params.GetInteger(kOctaves); remaining > 0;
       --remaining) {
    const FixedPoint frequency_y = multiply(frequency, squash);
    if (std::max(frequency, frequency_y) > kMaxFrequency) {
      params.ReportError(kOctaves,
                         Format("octave {} has frequency {}; the limit is 16",
                                fractal.octaves.size() + 1,
                                std::max(frequency, frequency_y).ToString()));
      return fractal;
    }
    fractal.octaves.push_back({static_cast<uint64_t>(frequency.raw()),
                               static_cast<uint64_t>(frequency_y.raw()),
                               static_cast<int32_t>(amplitude.ToFieldValue())});
    total += amplitude.ToFieldValue();
    frequency = multiply(frequency, lacunarity);
    amplitude = multiply(amplitude, gain);
  }
  for (Octave& octave : fractal.octaves)
    octave.weight = int64_t{octave.weight} * kOne / total;
  return fractal;
}

// With an integer frequency, every tile is at the same position within its
// lattice cell. That position, which the seed selects, then sets the contrast
// of the entire world.
void CheckLatticePhases(const ParamReader& params, const Fractal& fractal) {
  const auto is_near_integer = [](uint64_t step) {
    constexpr uint64_t kTolerance = FixedPoint::kRawOne / 256;
    return step >= FixedPoint::kRawOne / 2 &&
           (step + kTolerance) % FixedPoint::kRawOne < 2 * kTolerance;
  };
  if (fractal.octaves.empty()) return;
  const Octave& first = fractal.octaves[0];
  const auto report = [&](const Param& param, const char* axis, uint64_t step) {
    params.ReportError(
        param,
        Format("a {} frequency of {} samples one phase of the noise lattice, "
               "so the range of the values depends on the seed; for a value "
               "per tile, use shape = \"white\"",
               axis,
               FixedPoint::FromRaw(static_cast<int64_t>(step)).ToString()));
  };
  if (is_near_integer(first.step_x))
    report(kFrequency, "horizontal", first.step_x);
  if (!fractal.along_x && is_near_integer(first.step_y))
    report(kSquash, "vertical", first.step_y);
}

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  const std::string shape = params.GetString(kShape);
  Fractal fractal = ReadFractal(params);
  fractal.ridged = shape == "ridged";
  fractal.along_x = params.GetBool(kAlongX);
  if (shape != "white" && builder.is_current_version())
    CheckLatticePhases(params, fractal);
  const auto compute = [fractal, white = shape == "white",
                        salt = builder.NextSalt()](Evaluation& evaluation,
                                                   const Rect& rect) {
    return white
               ? GenerateWhiteNoise(evaluation.arena(), rect,
                                    evaluation.DeriveKey(salt), fractal.along_x)
               : GeneratePerlinNoise(evaluation.arena(), rect, fractal,
                                     evaluation.DeriveKey(salt));
  };
  builder.DefineOutput(
      FieldId{builder.graph().AddNode({}, compute, fractal.along_x),
              {0, kOne},
              {.equal_rows = fractal.along_x}});
}

}  // namespace

StageKind GetKind() {
  return {"noise",
          "Outputs a field from 0 to 1. With five Perlin octaves, about 70% of "
          "the values are between 0.4 and 0.6.",
          kParams, BuildStage};
}

}  // namespace terrane::noise_stage
