// isolation_bench list
// isolation_bench FLOOD GRPC HTTP WORLD EDITOR_TOKEN ADMIN_TOKEN
// isolation_bench probe GRPC HTTP WORLD EDITOR_TOKEN ADMIN_TOKEN SECONDS
//
// The clients that isolation.py runs: a flood, or the callers that it must not
// delay.

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <ranges>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "tests/bench/isolation_bench/floods.h"
#include "tests/bench/isolation_bench/probes.h"
#include "tests/bench/isolation_bench/target.h"

int main(int argc, char** argv) {
  // Debian's Abseil detects deadlocks under one global lock, which is slow.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const auto floods = terrane::bench::GetFloods();
  if (arguments.size() < 6) {
    for (const std::string& name : std::views::keys(floods))
      std::cout << name << '\n';
    return 0;
  }
  const terrane::bench::Target target = {
      arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]};
  if (arguments[0] == "probe") {
    RunProbes(target, std::chrono::seconds(std::stoi(arguments.at(6))));
    return 0;
  }
  floods.at(arguments[0])(target);
  pause();
}
