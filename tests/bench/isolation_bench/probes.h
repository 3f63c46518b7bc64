#ifndef TERRANE_TESTS_BENCH_ISOLATION_BENCH_PROBES_H_
#define TERRANE_TESTS_BENCH_ISOLATION_BENCH_PROBES_H_

#include <chrono>

#include "tests/bench/isolation_bench/target.h"

namespace terrane::bench {

// Acts as well-behaved players and an admin for `duration`, each on its own
// connection. Prints "ready" once they have connected, starts at the next line
// of stdin, and prints a line for each kind of call: its name, count, errors,
// p50 and p99 in milliseconds, and first error.
void RunProbes(const Target& target, std::chrono::seconds duration);

}  // namespace terrane::bench

#endif  // TERRANE_TESTS_BENCH_ISOLATION_BENCH_PROBES_H_
