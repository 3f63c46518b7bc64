#ifndef TERRANE_COMMON_FILE_IO_H_
#define TERRANE_COMMON_FILE_IO_H_

#include <cstddef>
#include <filesystem>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace terrane {

// Reads at most `max_bytes + 1` bytes, so that the caller can detect and reject
// an oversized file without reading all of it.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& file,
                                     size_t max_bytes);

// Replaces a set of files. Add() writes and syncs a temporary file beside each
// destination, and Commit() renames them, so neither an error nor a crash
// leaves a partial file. Errors have the code DATA_LOSS.
class AtomicFileWriter {
 public:
  using WriteFunction = absl::FunctionRef<absl::Status(std::ostream&)>;

  // The owner's read and write permissions only, for files that hold secrets.
  static constexpr auto kPrivate =
      std::filesystem::perms::owner_read | std::filesystem::perms::owner_write;

  // A replaced file keeps its permissions. A new file is created with
  // `permissions`, masked by the umask.
  explicit AtomicFileWriter(
      std::filesystem::perms permissions = std::filesystem::perms{0666})
      : permissions_(permissions) {}
  AtomicFileWriter(const AtomicFileWriter&) = delete;
  AtomicFileWriter& operator=(const AtomicFileWriter&) = delete;
  // Removes the temporary files that were not committed.
  ~AtomicFileWriter();

  // If `path` is a pipe or a device, it is written immediately.
  absl::Status Add(const std::filesystem::path& path, std::string_view content);
  // Streams the content. `write` may return early once the stream has failed.
  absl::Status Add(const std::filesystem::path& path, WriteFunction write);
  absl::Status Commit();

 private:
  struct PendingRename {
    std::filesystem::path temporary;
    std::filesystem::path destination;
  };

  const std::filesystem::perms permissions_;
  std::vector<PendingRename> pending_;
};

}  // namespace terrane

#endif  // TERRANE_COMMON_FILE_IO_H_
