#ifndef TERRANE_SERVER_STORE_BACKUP_FILE_H_
#define TERRANE_SERVER_STORE_BACKUP_FILE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/store/store.h"
#include "stored.pb.h"

// The record framing of a backup file; see docs/storage.md.
namespace terrane::store {

class BackupWriter {
 public:
  // Appends `record` to `file`. The first record must be a header, and the last
  // an end record.
  void Append(const stored::BackupRecord& record, std::string& file);

 private:
  bool started_ = false;
  uint64_t checksum_ = 0;
};

// Parses a backup file incrementally, from fragments of any size. Errors are
// INVALID_ARGUMENT, except FAILED_PRECONDITION for a newer format version.
class BackupReader {
 public:
  void AddBytes(std::string_view bytes);

  // Returns the next record, or nullopt if it is incomplete. The header must be
  // the first record and occur once; nothing may follow the end record.
  LookupResult<stored::BackupRecord> ReadNextRecord();

  // Call after the last fragment, once ReadNextRecord() returns nullopt. Fails
  // if the file is truncated.
  absl::Status CheckComplete() const;

 private:
  enum class State : uint8_t {
    kExpectPreamble,
    kExpectHeader,
    kExpectChunkOrEnd,
    kDone
  };

  absl::Status ReadPreamble();
  absl::Status MakeCorruptRecordError() const;
  std::string_view GetUnreadBytes() const {
    return std::string_view(buffer_).substr(read_offset_);
  }

  State state_ = State::kExpectPreamble;
  std::string buffer_;
  size_t read_offset_ = 0;           // In `buffer_`.
  uint64_t buffer_file_offset_ = 0;  // The file offset of `buffer_[0]`.
  uint64_t checksum_ = 0;
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_BACKUP_FILE_H_
