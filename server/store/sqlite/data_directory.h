#ifndef TERRANE_SERVER_STORE_SQLITE_DATA_DIRECTORY_H_
#define TERRANE_SERVER_STORE_SQLITE_DATA_DIRECTORY_H_

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace terrane::store {

// The files of a data directory, apart from SQLite's own use of them; see
// docs/storage.md. It must outlive every connection to the database, because
// closing a file releases the process's POSIX locks on it. Not thread-safe.
class DataDirectory {
 public:
  // Creates `path` if it is missing, locks it, and makes its files private.
  // Returns DATA_LOSS if the files show that data has been lost.
  static absl::StatusOr<DataDirectory> Open(const std::filesystem::path& path);

  std::filesystem::path GetDatabasePath() const;

  // Returns DATA_LOSS if the database has lost its tables or its last commits.
  absl::Status CheckNothingLost(bool has_tables, uint64_t commit_count) const;
  // Call after commit number `commit_count` is durable. The count is not
  // synced: after a power loss it may be behind the database, but never ahead.
  void RecordCommitCount(uint64_t commit_count);

  // These two return RESOURCE_EXHAUSTED if the disk is full.
  // Allocates the first `bytes` of the database file, without changing its
  // size, so that a checkpoint needs no further space.
  absl::Status AllocateDatabase(uint64_t bytes);
  // Allocates the space that ReleaseReserve() frees.
  absl::Status AllocateReserve();
  void ReleaseReserve();
  bool has_reserve() const { return has_reserve_; }

 private:
  using File = std::unique_ptr<FILE, int (*)(FILE*)>;

  explicit DataDirectory(std::filesystem::path path) : path_(std::move(path)) {}
  absl::Status Lock();
  absl::Status OpenFiles();
  absl::Status OpenPrivateFile(const char* name, File& file) const;
  absl::Status MakeErrnoError(int error) const;
  absl::Status MakeLostDatabaseError() const;

  std::filesystem::path path_;
  File lock_{nullptr, std::fclose};
  File database_{nullptr, std::fclose};
  File commit_count_file_{nullptr, std::fclose};
  File reserve_{nullptr, std::fclose};
  uint64_t recorded_commit_count_ = 0;  // At Open().
  bool was_used_ = false;
  uint64_t allocated_database_bytes_ = 0;
  bool has_reserve_ = false;
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_DATA_DIRECTORY_H_
