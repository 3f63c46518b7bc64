#include "server/app/resource_limits.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "server/base/thread_pool.h"

namespace terrane {
namespace {

namespace fs = std::filesystem;

// Returns the directory of each cgroup of this process and of their ancestors,
// whose limits also apply. In a container, only the root directories may exist.
std::vector<fs::path> ListCgroupDirectories(const fs::path& root) {
  std::vector<fs::path> directories;
  std::ifstream listing(root / "proc/self/cgroup");
  for (std::string line; std::getline(listing, line);) {
    // ID:CONTROLLERS:PATH. In cgroup v2, CONTROLLERS is empty, so it adds no
    // subdirectory.
    const std::vector<std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    directories.push_back(root / "sys/fs/cgroup" / parts[1]);
    for (const fs::path& component : fs::path(parts[2]).relative_path())
      directories.push_back(directories.back() / component);
  }
  return directories;
}

// Returns the integer at `index` in `file`. Returns 0 for a missing file, and
// for "max" and -1, which mean no limit.
int64_t ReadCgroupValue(const fs::path& file, int index = 0) {
  std::ifstream stream(file);
  int64_t number = 0;
  for (int i = 0; i <= index; ++i) stream >> number;
  return std::max<int64_t>(number, 0);
}

}  // namespace

ResourceLimits ResourceLimits::Detect(const fs::path& root) {
  ResourceLimits limits = {
      .cores = CountAvailableCores(),
      .memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) *
                                      sysconf(_SC_PAGESIZE))};
  const auto limit_cores = [&](int64_t quota, int64_t period) {
    if (quota > 0 && period > 0)
      limits.cores =
          std::min<int64_t>(limits.cores, (quota + period - 1) / period);
  };
  const auto limit_memory = [&](uint64_t bytes) {
    if (bytes > 0 && bytes < limits.memory)
      limits.memory_limit = limits.memory = bytes;
  };
  for (const fs::path& group : ListCgroupDirectories(root)) {
    limit_cores(ReadCgroupValue(group / "cpu.max"),
                ReadCgroupValue(group / "cpu.max", 1));
    limit_cores(ReadCgroupValue(group / "cpu.cfs_quota_us"),
                ReadCgroupValue(group / "cpu.cfs_period_us"));
    for (const char* file :
         {"memory.max", "memory.high", "memory.limit_in_bytes"})
      limit_memory(ReadCgroupValue(group / file));
  }
  return limits;
}

}  // namespace terrane
