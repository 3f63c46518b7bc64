#ifndef TERRANE_TESTS_BENCH_ISOLATION_BENCH_FLOODS_H_
#define TERRANE_TESTS_BENCH_ISOLATION_BENCH_FLOODS_H_

#include <functional>
#include <map>
#include <string>

#include "tests/bench/isolation_bench/target.h"

namespace terrane::bench {

// Each flood starts detached threads, which run until the process is killed.
// They repeat a call as soon as it ends, and ignore any retry delay.
std::map<std::string, std::function<void(const Target&)>> GetFloods();

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_ISOLATION_BENCH_FLOODS_H_
