#include "server/app/resource_limits.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "server/app/server.h"
#include "server/base/thread_pool.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

ResourceLimits DetectWithCgroupFiles(
    const std::string& cgroups,
    const std::map<std::string, std::string>& files) {
  const TemporaryDirectory root;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text << '\n';
  };
  write("proc/self/cgroup", cgroups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  return ResourceLimits::Detect(root.path());
}

TEST(ResourceLimits, DefaultToTheMachineWithoutCgroupLimits) {
  for (const ResourceLimits& limits :
       {DetectWithCgroupFiles(
            "0::/", {{"cpu.max", "max 100000"}, {"memory.max", "max"}}),
        DetectWithCgroupFiles(
            "4:memory:/\n1:cpu:/",
            {{"cpu/cpu.cfs_quota_us", "-1"},
             {"cpu/cpu.cfs_period_us", "100000"},
             {"memory/memory.limit_in_bytes", "9223372036854771712"}})}) {
    EXPECT_EQ(limits.cores, CountAvailableCores());
    EXPECT_EQ(limits.memory_limit, std::nullopt);
  }
}

TEST(ResourceLimits, UseTheSmallestLimitOfACgroupAndItsAncestors) {
  const ResourceLimits limits = DetectWithCgroupFiles(
      "0::/system.slice/terrane.service",
      {{"system.slice/memory.max", "536870912"},
       {"system.slice/terrane.service/memory.max", "1073741824"},
       {"system.slice/terrane.service/cpu.max", "50000 100000"}});
  EXPECT_EQ(limits.cores, 1);
  EXPECT_EQ(limits.memory_limit, 512 << 20);
}

TEST(ResourceLimits, AreReadFromTheRootCgroupInAVersion1Container) {
  const ResourceLimits limits =
      DetectWithCgroupFiles("5:memory:/docker/1f\n3:cpu,cpuacct:/docker/1f",
                            {{"cpu,cpuacct/cpu.cfs_quota_us", "100000"},
                             {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                             {"memory/memory.limit_in_bytes", "268435456"}});
  EXPECT_EQ(limits.cores, 1);
  EXPECT_EQ(limits.memory_limit, 256 << 20);
}

TEST(ServerOptions, CacheAndConnectionsFitInTheMemoryLimit) {
  ServerOptions options;
  options.ApplyResourceLimits(
      {.cores = 3, .memory_limit = 512 << 20, .memory = 512 << 20});
  EXPECT_EQ(options.service.threads, 3);
  EXPECT_EQ(options.service.cache_mb, 128);
  EXPECT_EQ(options.max_connections, 4096);
}

}  // namespace
}  // namespace terrane
