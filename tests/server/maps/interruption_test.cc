#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "server/maps/render/map_renderer.h"
#include "server/maps/search/locator.h"
#include "tests/support/interrupting_monitor.h"
#include "tests/support/worlds.h"

namespace terrane {
namespace {

// Steps `task` to its end. Returns the number of interruptions, which become
// rarer so that it makes progress.
template <typename Task>
int64_t RunWithInterruptions(Task& task, int64_t first_period) {
  int64_t count = 0;
  while (!task.done()) {
    const InterruptingMonitor monitor(first_period + count);
    const absl::Status status = task.Step();
    if (status.ok()) continue;
    EXPECT_EQ(status, InterruptedError());
    if (++count > 1000) break;
  }
  return count;
}

constexpr int64_t kNeverInterrupt = INT32_MAX;

TEST(Interruption, MapRendererResumesWithTheSameImage) {
  const auto render = [](int64_t first_period) {
    const World world = MakePresetWorld("overworld");
    MapRenderer renderer(
        Viewport{{-300, -100, 600, 200}},
        MakeTilePainter(world.description(), MakeGeneratorAreaSource(world), {})
            .value(),
        ComputePalette(world.description()));
    EXPECT_EQ(RunWithInterruptions(renderer, first_period) > 3,
              first_period != kNeverInterrupt);
    return renderer.ReleasePng();
  };
  EXPECT_EQ(render(1), render(kNeverInterrupt));
}

TEST(Interruption, LocatorResumesWithTheSameResult) {
  const auto locate = [](int64_t first_period) {
    const World world = MakePresetWorld("dungeon");
    const WorldDescription& description = world.description();
    Locator locator =
        Locator::Create(
            description, MakeGeneratorAreaSource(world),
            {SearchTarget::FromName(description, "spawn").value(), {200, 200}})
            .value();
    EXPECT_EQ(RunWithInterruptions(locator, first_period) > 3,
              first_period != kNeverInterrupt);
    return locator.nearest().value().position;
  };
  EXPECT_EQ(locate(1), locate(kNeverInterrupt));
}

}  // namespace
}  // namespace terrane
