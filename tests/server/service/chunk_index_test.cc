#include "server/service/worlds/chunk_index.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <map>
#include <random>

namespace terrane {
namespace {

TEST(ChunkIndex, MatchesAReferenceMap) {
  constexpr uint64_t kInitialRevision = 7;
  ChunkIndex index(kInitialRevision);
  std::map<store::ChunkPosition, uint64_t> reference;
  std::mt19937 rng(1);
  std::uniform_int_distribution<int32_t> coordinate(-40, 40);
  for (uint64_t i = 0; i < 2000; ++i) {
    const store::ChunkPosition chunk = {coordinate(rng), coordinate(rng)};
    reference[chunk] = i < 1000 ? kInitialRevision : i;
    ASSERT_LE(index.GetRevision(chunk), reference[chunk]);
    index.SetRevision(chunk, reference[chunk]);
    ASSERT_EQ(index.GetRevision(chunk), reference[chunk]);
  }
  for (int32_t x = -100; x <= 100; ++x) {
    for (int32_t y = -100; y <= 100; ++y)
      ASSERT_EQ(index.GetRevision({x, y}), (reference[{x, y}]))
          << x << "," << y;
  }
}

}  // namespace
}  // namespace terrane
