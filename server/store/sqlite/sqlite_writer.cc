#include "server/store/sqlite/sqlite_writer.h"

#include "common/status_macros.h"
#include "server/store/sqlite/sqlite_schema.h"

namespace terrane::store {
namespace {

// Large chunks would fill the write-ahead log within a few commits, and its
// checkpoint would block the writer for long. Checkpoint them in small steps.
constexpr size_t kLargeChunkBytes = size_t{16} << 10;
constexpr size_t kLargeChunkBytesPerCheckpoint = size_t{1} << 20;

}  // namespace

absl::Status SqliteWriter::Open() {
  TERRANE_RETURN_IF_ERROR(CheckNothingLost());
  TERRANE_ASSIGN_OR_RETURN(
      connection_, SqliteConnection::Open(directory_.GetDatabasePath(),
                                          SqliteConnection::Access::kWrite));
  TERRANE_RETURN_IF_ERROR(PrepareForWriting(*connection_));
  TERRANE_ASSIGN_OR_RETURN(page_bytes_,
                           connection_->QueryInteger("PRAGMA page_size"));
  // The server must start on a full disk. Begin() retries this.
  PrepareSpace(Reserve::kKeep).IgnoreError();
  return absl::OkStatus();
}

absl::Status SqliteWriter::Begin(Reserve reserve) {
  TERRANE_RETURN_IF_ERROR(PrepareSpace(reserve));
  initial_change_count_ = connection_->GetChangeCount();
  return connection_->Run("BEGIN IMMEDIATE");
}

void SqliteWriter::CountChunkWrite(size_t bytes) {
  if (bytes >= kLargeChunkBytes) large_chunk_bytes_ += bytes;
}

absl::Status SqliteWriter::Commit() {
  // A transaction that writes nothing needs no disk sync.
  if (connection_->GetChangeCount() == initial_change_count_)
    return connection_->Run("COMMIT");
  TERRANE_RETURN_IF_ERROR(
      connection_->Run("UPDATE commits SET count = ?", {commit_count_ + 1}));
  TERRANE_ASSIGN_OR_RETURN(const uint64_t page_count,
                           connection_->QueryInteger("PRAGMA page_count"));
  TERRANE_RETURN_IF_ERROR(
      directory_.AllocateDatabase(page_count * page_bytes_));
  TERRANE_RETURN_IF_ERROR(connection_->Run("COMMIT"));
  directory_.RecordCommitCount(++commit_count_);
  if (large_chunk_bytes_ >= kLargeChunkBytesPerCheckpoint) {
    large_chunk_bytes_ = 0;
    connection_->Checkpoint(SqliteConnection::LogSpace::kKeep);
  }
  return absl::OkStatus();
}

absl::Status SqliteWriter::CheckNothingLost() {
  TERRANE_ASSIGN_OR_RETURN(
      const auto reader,
      SqliteConnection::Open(directory_.GetDatabasePath(),
                             SqliteConnection::Access::kWriteWithoutCleanup));
  TERRANE_ASSIGN_OR_RETURN(const uint64_t table_count, CountTables(*reader));
  TERRANE_ASSIGN_OR_RETURN(commit_count_, ReadCommitCount(*reader));
  return directory_.CheckNothingLost(table_count > 0, commit_count_);
}

absl::Status SqliteWriter::PrepareSpace(Reserve reserve) {
  if (reserve == Reserve::kUse) directory_.ReleaseReserve();
  if (connection_->ConsumeDiskFullFlag() || !directory_.has_reserve())
    connection_->Checkpoint(SqliteConnection::LogSpace::kFree);
  if (reserve == Reserve::kKeep && !directory_.has_reserve())
    TERRANE_RETURN_IF_ERROR(directory_.AllocateReserve());
  if (has_all_tables_) return absl::OkStatus();
  TERRANE_RETURN_IF_ERROR(AddMissingTables(*connection_));
  TERRANE_ASSIGN_OR_RETURN(commit_count_, ReadCommitCount(*connection_));
  directory_.RecordCommitCount(commit_count_);
  has_all_tables_ = true;
  return absl::OkStatus();
}

}  // namespace terrane::store
