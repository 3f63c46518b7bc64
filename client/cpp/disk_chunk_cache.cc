#include "client/cpp/disk_chunk_cache.h"

#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <string_view>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "common/format.h"

namespace terrane::client {
namespace {

namespace fs = std::filesystem;

constexpr char kExtension[] = ".terrane-chunk";
// File sizes are charged in file system blocks.
constexpr uint64_t kBlockBytes = 4096;
constexpr size_t kChecksumBytes = 16;

uint64_t HashBytes(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::string ComputeChecksum(std::string_view bytes) {
  return Format("{:016x}", HashBytes(bytes));
}

uint64_t HashWorldRef(const v1::WorldRef& world) {
  std::string text = absl::StrCat(world.name(), "\n", world.code(), "\n",
                                  world.recipe(), "\n", world.seed());
  // Sort the settings: a protobuf map's iteration order is unspecified.
  for (const auto& [key, value] : std::map<std::string, std::string>(
           world.settings().begin(), world.settings().end()))
    absl::StrAppend(&text, "\n", key, "=", value);
  return HashBytes(text);
}

}  // namespace

DiskChunkCache::DiskChunkCache(fs::path directory, uint64_t max_bytes,
                               const v1::WorldRef& world)
    : directory_(std::move(directory)),
      max_bytes_(max_bytes),
      world_key_(HashWorldRef(world)) {}

absl::StatusOr<std::unique_ptr<DiskChunkCache>> DiskChunkCache::Open(
    const fs::path& directory, uint64_t max_bytes, const v1::WorldRef& world) {
  std::vector<std::tuple<fs::file_time_type, std::string, uint64_t>> files;
  try {
    fs::create_directories(directory);
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
      if (entry.path().extension() != kExtension) continue;
      std::error_code error;  // Another process may have evicted the file.
      const fs::file_time_type write_time = entry.last_write_time(error);
      const uint64_t size = entry.file_size(error);
      if (!error) files.emplace_back(write_time, entry.path().filename(), size);
    }
  } catch (const fs::filesystem_error& error) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot use cache_folder ", directory.string(), ": ",
                     error.code().message()));
  }
  std::ranges::sort(files);
  std::unique_ptr<DiskChunkCache> opened(
      new DiskChunkCache(directory, max_bytes, world));
  for (const auto& [write_time, name, size] : files)
    opened->InsertAndEvict(name, size);
  return opened;
}

std::optional<v1::Chunk> DiskChunkCache::Read(int32_t x, int32_t y) const {
  const auto found = by_name_.find(GetFileName(x, y));
  if (found == by_name_.end()) return std::nullopt;
  std::string bytes(found->second->bytes, '\0');
  std::ifstream file(directory_ / found->first, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  if (bytes.size() < kChecksumBytes) return std::nullopt;
  const std::string body = bytes.substr(kChecksumBytes);
  v1::Chunk chunk;
  if (!bytes.starts_with(ComputeChecksum(body)) || !chunk.ParseFromString(body))
    return std::nullopt;
  return chunk;
}

void DiskChunkCache::Write(const v1::Chunk& chunk) {
  const std::string name = GetFileName(chunk.x(), chunk.y());
  const std::string body = chunk.SerializeAsString();
  std::ofstream(directory_ / name, std::ios::binary)
      << ComputeChecksum(body) << body;
  InsertAndEvict(name, kChecksumBytes + body.size());
}

std::string DiskChunkCache::GetFileName(int32_t x, int32_t y) const {
  return Format("{:016x}_{}_{}{}", world_key_, x, y, kExtension);
}

void DiskChunkCache::InsertAndEvict(const std::string& name, uint64_t size) {
  if (const auto replaced = by_name_.extract(name)) {
    bytes_ -= replaced.mapped()->bytes;
    oldest_first_.erase(replaced.mapped());
  }
  const uint64_t bytes = ((size / kBlockBytes) + 1) * kBlockBytes;
  bytes_ += bytes;
  by_name_[name] = oldest_first_.insert(oldest_first_.end(), {name, bytes});
  for (; bytes_ > max_bytes_; oldest_first_.pop_front()) {
    const File& oldest = oldest_first_.front();
    std::error_code ignored;
    fs::remove(directory_ / oldest.name, ignored);
    bytes_ -= oldest.bytes;
    by_name_.erase(oldest.name);
  }
}

}  // namespace terrane::client
