#include "common/file_io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "common/format.h"

namespace terrane {
namespace {

namespace fs = std::filesystem;

absl::Status MakeWriteError(const fs::path& path,
                            std::error_code error = {errno,
                                                     std::generic_category()}) {
  return absl::DataLossError(
      Format("cannot write {}: {}", path.string(), error.message()));
}

// Writes the file at `path`; errors name `reported_path`.
absl::Status WriteStream(const fs::path& path, const fs::path& reported_path,
                         AtomicFileWriter::WriteFunction write) {
  std::ofstream stream(path, std::ios::binary);
  if (!stream) return MakeWriteError(reported_path);
  absl::Status status = write(stream);
  stream.close();
  return stream ? status : MakeWriteError(reported_path);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& file, size_t max_bytes) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(max_bytes + 1, '\0');
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad())
    return absl::ErrnoToStatus(errno, "cannot read " + file.string());
  text.resize(stream.gcount());
  return text;
}

AtomicFileWriter::~AtomicFileWriter() {
  std::error_code ignored;
  for (const PendingRename& file : pending_)
    fs::remove(file.temporary, ignored);
}

absl::Status AtomicFileWriter::Add(const fs::path& path,
                                   std::string_view content) {
  return Add(path, [&](std::ostream& stream) {
    stream << content;
    return absl::OkStatus();
  });
}

absl::Status AtomicFileWriter::Add(const fs::path& path, WriteFunction write) {
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  const bool replaces = fs::is_regular_file(existing);
  if (fs::exists(existing) && !replaces) return WriteStream(path, path, write);

  // Resolve symbolic links, so that the rename replaces a link's target.
  const fs::path destination = fs::weakly_canonical(path, error);
  if (error) return MakeWriteError(path, error);
  const fs::path temporary =
      destination.parent_path() /
      Format(".terrane-{}-{:08x}", getpid(), std::random_device()());
  const int fd =
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
           static_cast<mode_t>(replaces ? kPrivate : permissions_));
  if (fd < 0) return MakeWriteError(path);
  const absl::Cleanup close_file = [fd] { close(fd); };
  pending_.push_back({temporary, destination});

  if (absl::Status status = WriteStream(temporary, path, write); !status.ok())
    return status;
  // A file system without permission bits rejects this, which loses nothing.
  if (replaces) fs::permissions(temporary, existing.permissions(), error);
  // Without fsync, a crash after the rename could leave an empty file.
  return fsync(fd) == 0 ? absl::OkStatus() : MakeWriteError(path);
}

absl::Status AtomicFileWriter::Commit() {
  for (const PendingRename& file : pending_) {
    std::error_code error;
    fs::rename(file.temporary, file.destination, error);
    if (error) return MakeWriteError(file.destination, error);
  }
  pending_.clear();
  return absl::OkStatus();
}

}  // namespace terrane
