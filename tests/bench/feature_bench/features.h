#ifndef TERRANE_TESTS_BENCH_FEATURE_BENCH_FEATURES_H_
#define TERRANE_TESTS_BENCH_FEATURE_BENCH_FEATURES_H_

#include <functional>
#include <string>

#include "terrane/v1/world.pb.h"
#include "tests/bench/feature_bench/transport.h"

namespace terrane::bench {

struct TestWorld {
  v1::WorldRef ref;
  v1::World world;
  std::string recipe_text;
};

// Returns one operation of a feature; tests/bench/matrix.py lists the names and
// sizes. If `transport` is null, the operation calls the generator library.
std::function<void()> MakeOperation(const std::string& name, int size,
                                    const TestWorld& test_world,
                                    Transport* transport);

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_FEATURE_BENCH_FEATURES_H_
