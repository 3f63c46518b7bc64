#ifndef TERRANE_SERVER_APP_RESOURCE_LIMITS_H_
#define TERRANE_SERVER_APP_RESOURCE_LIMITS_H_

#include <cstdint>
#include <filesystem>
#include <optional>

namespace terrane {

// The CPU and memory available to this process: the machine's, or less under
// the cgroup limits of a container or a systemd unit.
struct ResourceLimits {
  // `root` is "/", except in tests.
  static ResourceLimits Detect(const std::filesystem::path& root = "/");

  int cores = 1;  // Rounded up.
  // Set only if it is below the machine's memory.
  std::optional<uint64_t> memory_limit;
  // `memory_limit`, or else the machine's memory.
  uint64_t memory = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_APP_RESOURCE_LIMITS_H_
