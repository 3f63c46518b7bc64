// Benchmarks the generator without compression or transport.

#include <benchmark/benchmark.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/generator/grid/perlin.h"
#include "server/generator/grid/simd_target.h"
#include "server/recipes/presets.h"

namespace terrane {
namespace {

constexpr size_t kPlanBytes = size_t{64} << 20;

void BenchmarkPerlinNoise(benchmark::State& state, double frequency) {
  Fractal fractal;
  for (int i = 0; i < 5; ++i) {
    const uint64_t step = FixedPoint::FromDouble(frequency)->raw() << i;
    fractal.octaves.push_back({step, step, (kOne * 16 / 31) >> i});
  }
  Arena arena;
  for (int64_t i = 0; state.KeepRunning(); ++i) {
    const Arena::Scope scope(arena);
    benchmark::DoNotOptimize(GeneratePerlinNoise(
        arena, {i % 40 * 64, i / 40 * 64, 64, 64}, fractal, 1));
  }
}

// Generates blocks of `side` x `side` chunks, each with a new seed so that no
// plan is cached.
void BenchmarkColdChunks(benchmark::State& state, std::string_view preset,
                         int64_t side) {
  Settings settings;
  if (preset == "island") settings = {{"width", "2048"}, {"height", "2048"}};
  if (preset == "sandbox") settings = {{"height", "2400"}};
  const auto plans = MakePlanCache(kPlanBytes);
  const World base = FindPreset(preset)->MakeWorld(0, settings, plans).value();
  const WorldDescription& description = base.description();
  // On an endless axis, start outside the spawn's search radius.
  const Point first = {description.width == 0 ? 1000 : 16 - (side / 2),
                       description.height == 0 ? 1000 : 16 - (side / 2)};
  Area area;
  for (uint64_t seed = 0; state.KeepRunningBatch(side * side); ++seed) {
    state.PauseTiming();
    const World world =
        FindPreset(preset)->MakeWorld(seed, settings, plans).value();
    state.ResumeTiming();
    for (int64_t i = 0; i < side * side; ++i) {
      const bool one_row = description.height == description.chunk_height;
      world.Generate(one_row ? description.GetChunkRect(first.x + i, 0)
                             : description.GetChunkRect(first.x + (i % side),
                                                        first.y + (i / side)),
                     area);
    }
  }
}

// Measures compilation, planning, all tiles and the spawn search.
void BenchmarkFullMap(benchmark::State& state, std::string_view preset) {
  const int64_t side = state.range(0);
  const Settings settings = {{"width", std::to_string(side)},
                             {"height", std::to_string(side)}};
  Area area;
  for (uint64_t seed = 0; state.KeepRunning(); ++seed) {
    const World world =
        FindPreset(preset)
            ->MakeWorld(seed, settings, MakePlanCache(kPlanBytes))
            .value();
    world.Generate({0, 0, side, side}, area);
    benchmark::DoNotOptimize(world.FindSpawn());
  }
  state.counters["a_tile"] = {static_cast<double>(side * side),
                              benchmark::Counter::kIsIterationInvariantRate |
                                  benchmark::Counter::kInvert};
}

void RegisterBenchmarks() {
  benchmark::RegisterBenchmark("noise/0.06", BenchmarkPerlinNoise, 0.06);
  benchmark::RegisterBenchmark("noise/0.01", BenchmarkPerlinNoise, 0.01);
  for (const std::string_view preset : GetPresetNames()) {
    const std::string name(preset);
    benchmark::RegisterBenchmark(("cold_chunk/" + name).c_str(),
                                 BenchmarkColdChunks, preset, 32);
    benchmark::RegisterBenchmark(("lone_chunk/" + name).c_str(),
                                 BenchmarkColdChunks, preset, 1);
    if (preset == "overworld" || preset == "runner") continue;
    benchmark::RegisterBenchmark(("whole_map/" + name).c_str(),
                                 BenchmarkFullMap, preset)
        ->Arg(400)
        ->Arg(1024)
        ->Arg(4096);
  }
}

}  // namespace
}  // namespace terrane

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  benchmark::SetDefaultTimeUnit(benchmark::kMicrosecond);
  benchmark::AddCustomContext("vector_target",
                              std::string(terrane::GetSimdTargetName()));
  terrane::RegisterBenchmarks();
  benchmark::RunSpecifiedBenchmarks();
}
