#ifndef TERRANE_SERVER_STORE_SQLITE_SQLITE_WRITER_H_
#define TERRANE_SERVER_STORE_SQLITE_SQLITE_WRITER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "server/store/sqlite/data_directory.h"
#include "server/store/sqlite/sqlite_connection.h"

namespace terrane::store {

// The one connection that writes. It counts commits so that their loss can be
// detected, and manages disk space and checkpoints. Not thread-safe.
class SqliteWriter {
 public:
  // Whether a transaction may use the reserved disk space.
  enum class Reserve : uint8_t { kKeep, kUse };

  explicit SqliteWriter(DataDirectory directory)
      : directory_(std::move(directory)) {}

  // Returns DATA_LOSS, and modifies no file, if commits have been lost.
  absl::Status Open();
  SqliteConnection& connection() { return *connection_; }

  absl::Status Begin(Reserve reserve);
  void CountChunkWrite(size_t bytes);
  absl::Status Commit();

 private:
  absl::Status CheckNothingLost();
  absl::Status PrepareSpace(Reserve reserve);

  DataDirectory directory_;
  std::unique_ptr<SqliteConnection> connection_;
  bool has_all_tables_ = false;
  uint64_t page_bytes_ = 0;
  uint64_t commit_count_ = 0;
  int64_t initial_change_count_ = 0;  // At the start of the transaction.
  size_t large_chunk_bytes_ = 0;      // Written since the last checkpoint.
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQLITE_SQLITE_WRITER_H_
