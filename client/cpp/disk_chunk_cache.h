#ifndef TERRANE_CLIENT_CPP_DISK_CHUNK_CACHE_H_
#define TERRANE_CLIENT_CPP_DISK_CHUNK_CACHE_H_

#include <cstdint>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// An on-disk cache of chunks, with one checksummed file per chunk. An entry may
// be stale, or belong to an earlier world of the same name, so use it only
// after the server has confirmed its hash.
class DiskChunkCache {
 public:
  // Worlds may share a `directory`, and then share `max_bytes`. Files without
  // the cache's extension are never modified.
  static absl::StatusOr<std::unique_ptr<DiskChunkCache>> Open(
      const std::filesystem::path& directory, uint64_t max_bytes,
      const v1::WorldRef& world);

  // Returns nullopt if the file is missing or corrupt.
  std::optional<v1::Chunk> Read(int32_t x, int32_t y) const;
  // Evicts the oldest files to stay within `max_bytes`. A write error only
  // loses the entry; the checksum detects a partial file.
  void Write(const v1::Chunk& chunk);

 private:
  struct File {
    std::string name;
    uint64_t bytes;
  };

  DiskChunkCache(std::filesystem::path directory, uint64_t max_bytes,
                 const v1::WorldRef& world);

  std::string GetFileName(int32_t x, int32_t y) const;
  void InsertAndEvict(const std::string& name, uint64_t size);

  std::filesystem::path directory_;
  uint64_t max_bytes_;
  uint64_t world_key_;
  uint64_t bytes_ = 0;
  std::list<File> oldest_first_;
  std::map<std::string, std::list<File>::iterator> by_name_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_CPP_DISK_CHUNK_CACHE_H_
