// Tests the scratch memory of recipes that are close to the compiler's limits.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdint>
#include <future>
#include <string>

#include "common/format.h"
#include "tests/support/worlds.h"

// Defined only by the sanitizers, whose allocators mallinfo2() does not see.
extern "C" [[gnu::weak]] size_t __sanitizer_get_current_allocated_bytes();

namespace terrane {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::Lt;

constexpr char kNoise[] = "[[stage]]\nname = 'n'\nkind = 'noise'\n";
constexpr Rect kChunk = {0, 0, 64, 64};

constexpr int64_t kMebibyte = 1 << 20;

int64_t GetAllocatedBytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr)
    return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// Returns the scratch memory of generating one chunk. It runs on a new thread,
// because a thread's arena starts empty and keeps its peak size until the next
// chunk.
int64_t MeasureScratchBytes(const std::string& stages) {
  const World world = MakeTestWorld(kNoise + stages);
  const auto measure = [&] {
    const int64_t before = GetAllocatedBytes();
    GenerateArea(world, kChunk);
    return GetAllocatedBytes() - before;
  };
  return std::async(std::launch::async, measure).get();
}

// The size of a field over a square. It serves as a lower bound, which fails if
// the measurement misses the arena or the stages are not evaluated.
constexpr int64_t GetFieldBytes(int64_t side) {
  return side * side * int64_t{sizeof(int32_t)};
}

template <typename Where>
std::string MakePaintStage(int count, Where where) {
  std::string stage = "[[stage]]\nname = 'p'\nkind = 'paint'\nrules = [\n";
  for (int i = 0; i < count; ++i)
    stage += Format("{{ tile = 'wall', where = '{}' }},\n", where(i));
  return stage + "]\n";
}

TEST(Memory, WindowIntermediatesAreReleased) {
  const auto highest = [](int i) {
    return Format("highest(n, {}) < 0.5", 256 - i);
  };
  EXPECT_THAT(MeasureScratchBytes(MakePaintStage(10, highest)),
              AllOf(Gt(GetFieldBytes(64 + (2 * 256))), Lt(32 * kMebibyte)));
  const auto near = [](int i) {
    return Format("near(x == 0 and y == -200, {}, 200)", 256 - i);
  };
  // At least the input mask with its margins is allocated.
  EXPECT_THAT(
      MeasureScratchBytes(MakePaintStage(150, near)),
      AllOf(Gt((64 + (2 * 256)) * (64 + (2 * 200)) / 8), Lt(8 * kMebibyte)));
}

TEST(Memory, SiteQueriesAreReleased) {
  const std::string sites = R"toml(
[world]
width = 64
height = 64
[[stage]]
name = "town"
kind = "sites"
min_width = 60
min_height = 60
[[stage]]
name = "plots"
kind = "sites"
within = "town"
count = 64
tries = 256
[[stage]]
name = "huts"
kind = "sites"
within = "plots"
gap = 0
where = "blur(n, 250) > 0.4"
object = "hut"
)toml";
  // blur() needs the noise with a margin of 250.
  EXPECT_THAT(MeasureScratchBytes(sites),
              AllOf(Gt(GetFieldBytes(2 * 250)), Lt(16 * kMebibyte)));
  EXPECT_FALSE(
      FindObjects(MakeTestWorld(kNoise + sites), kChunk, "hut").empty());
}

TEST(Memory, LimitAppliesToInspectingAnUnusedStage) {
  std::string sum = "n";
  for (int i = 2; i < 20; ++i) sum += Format(" + n * {}", i);
  const std::string stages = Format(
      "{}[[stage]]\nname = 'a'\nkind = 'formula'\nvalue = 'highest({}, 256)'\n",
      kNoise, sum);
  EXPECT_THAT(
      std::string(
          MakeTestWorld(stages).InspectStage("a", kChunk).status().message()),
      testing::StartsWith("one chunk needs"));
  const auto used =
      ParseWithLayer(stages + MakePaintStage(1, [](int) { return "a > 9"; }));
  EXPECT_THAT(std::string(used.status().message()),
              testing::StartsWith("test.toml:11: one chunk needs"));
}

}  // namespace
}  // namespace terrane
