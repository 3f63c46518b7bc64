#include "server/base/cache.h"

#include <atomic>
#include <chrono>
#include <latch>
#include <memory>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace terrane {
namespace {

constexpr size_t kMiB = size_t{1} << 20;

struct Blob {
  int key;
  size_t size;
  size_t bytes() const { return size; }
};
using BlobCache = Cache<int, Blob>;

// Returns whether the key had to be loaded.
bool LoadKey(BlobCache& cache, int key, size_t size = 1000) {
  bool loaded = false;
  const auto blob = cache.GetOrLoad(key, [&] {
    loaded = true;
    return std::make_shared<Blob>(Blob{key, size});
  });
  EXPECT_EQ(blob->key, key);
  return loaded;
}

int CountLoads(BlobCache& cache, int first, int count) {
  int loads = 0;
  for (int i = 0; i < count; ++i) loads += LoadKey(cache, first + i) ? 1 : 0;
  return loads;
}

TEST(Cache, ALoadThatThrowsReleasesItsClaim) {
  BlobCache cache(kMiB);
  EXPECT_THROW(cache.GetOrLoad(1,
                               []() -> BlobCache::Pointer {
                                 throw std::runtime_error("failed");
                               }),
               std::runtime_error);
  EXPECT_TRUE(LoadKey(cache, 1));
}

TEST(Cache, FindsOnlyWhatWasLoaded) {
  BlobCache cache(kMiB);
  EXPECT_EQ(cache.Find(1), nullptr);
  EXPECT_TRUE(LoadKey(cache, 1));
  EXPECT_FALSE(LoadKey(cache, 1));
  EXPECT_EQ(cache.Find(1)->key, 1);
}

TEST(Cache, ConcurrentMissesLoadOnce) {
  BlobCache cache(kMiB);
  std::atomic<int> loads = 0;
  std::latch start(100);
  std::vector<std::jthread> threads(100);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      start.arrive_and_wait();
      const auto blob = cache.GetOrLoad(7, [&] {
        ++loads;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return std::make_shared<Blob>(Blob{7, 10});
      });
      EXPECT_EQ(blob->key, 7);
    });
  }
  threads.clear();
  EXPECT_EQ(loads, 1);
}

TEST(Cache, ScanDoesNotEvictHotEntries) {
  BlobCache cache(4 * kMiB);
  CountLoads(cache, 0, 1000);
  CountLoads(cache, 0, 1000);
  CountLoads(cache, 1000, 100'000);
  EXPECT_EQ(CountLoads(cache, 0, 1000), 0);
}

TEST(Cache, NewWorkingSetReplacesOld) {
  BlobCache cache(4 * kMiB);
  for (int round = 0; round < 3; ++round) CountLoads(cache, 0, 3400);
  for (int round = 0; round < 8; ++round) CountLoads(cache, 10'000, 2000);
  EXPECT_LT(CountLoads(cache, 10'000, 2000), 100);
}

TEST(Cache, KeepsOneValueOfHalfItsSizeWhileItIsUsed) {
  BlobCache cache(8 * kMiB);
  CountLoads(cache, 0, 20'000);
  EXPECT_TRUE(LoadKey(cache, -1, 4 * kMiB));
  for (int i = 0; i < 2000; ++i) {
    ASSERT_FALSE(LoadKey(cache, -1, 4 * kMiB));
    CountLoads(cache, 20'000 + (i * 10), 10);
  }
}

TEST(Cache, ReturnsButDoesNotKeepValueLargerThanItself) {
  BlobCache cache(kMiB);
  LoadKey(cache, 1);
  EXPECT_TRUE(LoadKey(cache, 2, 2 * kMiB));
  EXPECT_EQ(cache.Find(2), nullptr);
  EXPECT_NE(cache.Find(1), nullptr);
}

TEST(Cache, FailedLoadIsRetried) {
  BlobCache cache(kMiB);
  EXPECT_EQ(cache.GetOrLoad(1, [] { return nullptr; }), nullptr);
  EXPECT_TRUE(LoadKey(cache, 1));
}

TEST(Cache, LoadsNest) {
  BlobCache cache(kMiB);
  cache.GetOrLoad(-1, [&] {
    EXPECT_EQ(CountLoads(cache, 0, 5000), 5000);
    return std::make_shared<Blob>(Blob{-1, 10});
  });
  EXPECT_NE(cache.Find(-1), nullptr);
}

TEST(Cache, StaysWithinItsBytesOnManyThreads) {
  BlobCache cache(kMiB);
  std::vector<std::jthread> threads(4);
  for (unsigned seed = 0; auto& thread : threads) {
    thread = std::jthread([&cache, random = std::mt19937(seed++)]() mutable {
      for (int i = 0; i < 20'000; ++i) {
        const int key = static_cast<int>(random() % 3000);
        LoadKey(cache, key, key % 100 == 0 ? 200'000 : key);
      }
    });
  }
  threads.clear();
  size_t cached_bytes = 0;
  for (int key = 0; key < 3000; ++key) {
    if (const auto blob = cache.Find(key)) cached_bytes += blob->size;
  }
  EXPECT_GT(cached_bytes, kMiB / 2);
  EXPECT_LE(cached_bytes, cache.bytes());
  EXPECT_LE(cache.bytes(), kMiB);
}

}  // namespace
}  // namespace terrane
