#include "server/store/sqlite/data_directory.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>
#include <tuple>

#include "common/format.h"
#include "common/status_macros.h"
#include "common/token_file.h"
#include "server/store/sqlite/write_ahead_log.h"
#include "server/store/store.h"

namespace terrane::store {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDatabaseName = "worlds.sqlite";
constexpr const char* kLogName = "worlds.sqlite-wal";
constexpr const char* kLogIndexName = "worlds.sqlite-shm";
constexpr const char* kCommitCountName = "commit-count";
constexpr const char* kLockName = "lock";
constexpr const char* kReserveName = "reserve";

constexpr mode_t kPrivateMode = 0600;
// Several times the pages that one deletion or revocation writes.
constexpr uint64_t kReserveBytes = uint64_t{512} << 10;
constexpr uint64_t kAllocationStepBytes = uint64_t{128} << 10;

bool Exists(const fs::path& file) {
  std::error_code error;
  return fs::exists(file, error);
}

bool IsEmptyOrMissing(const fs::path& file) {
  std::error_code error;
  return fs::file_size(file, error) == 0 ||
         error == std::errc::no_such_file_or_directory;
}

std::string FormatRecoveryAdvice(const fs::path& directory) {
  return Format(
      "Restore the whole directory from a copy, or write 0 to {} to continue "
      "without those commits, and then repeat any recent token revocations",
      (directory / kCommitCountName).string());
}

// Only a lack of space is an error: a file system may not support fallocate.
absl::Status AllocateRange(FILE* file, uint64_t begin, uint64_t end) {
  if (fallocate(fileno(file), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(begin),
                static_cast<off_t>(end - begin)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    return MakeDiskFullError();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DataDirectory> DataDirectory::Open(const fs::path& path) {
  DataDirectory directory(path);
  TERRANE_RETURN_IF_ERROR(directory.Lock());
  TERRANE_RETURN_IF_ERROR(directory.OpenFiles());
  return directory;
}

fs::path DataDirectory::GetDatabasePath() const {
  // SQLite parses a relative name that starts with "file:" as a URI.
  return fs::absolute(path_ / kDatabaseName);
}

absl::Status DataDirectory::CheckNothingLost(bool has_tables,
                                             uint64_t commit_count) const {
  if (was_used_ && !has_tables) return MakeLostDatabaseError();
  if (commit_count >= recorded_commit_count_) return absl::OkStatus();
  return absl::DataLossError(Format(
      "the last {} of its {} commits are lost: {} is corrupt, truncated or "
      "missing, or the database was replaced by an older copy. {}",
      recorded_commit_count_ - commit_count, recorded_commit_count_, kLogName,
      FormatRecoveryAdvice(path_)));
}

void DataDirectory::RecordCommitCount(uint64_t commit_count) {
  if (commit_count_file_ == nullptr &&
      !OpenPrivateFile(kCommitCountName, commit_count_file_).ok()) {
    return;
  }
  // After an error the file is behind the database, which is valid.
  const std::string text = Format("{:020}\n", commit_count);
  std::ignore =
      pwrite(fileno(commit_count_file_.get()), text.data(), text.size(), 0);
}

absl::Status DataDirectory::AllocateDatabase(uint64_t bytes) {
  if (bytes <= allocated_database_bytes_) return absl::OkStatus();
  // Allocate ahead if possible, so that most commits need no system call.
  uint64_t end = bytes + kAllocationStepBytes;
  if (!AllocateRange(database_.get(), allocated_database_bytes_, end).ok()) {
    end = bytes;
    TERRANE_RETURN_IF_ERROR(
        AllocateRange(database_.get(), allocated_database_bytes_, end));
  }
  allocated_database_bytes_ = end;
  return absl::OkStatus();
}

absl::Status DataDirectory::AllocateReserve() {
  if (reserve_ == nullptr)
    TERRANE_RETURN_IF_ERROR(OpenPrivateFile(kReserveName, reserve_));
  TERRANE_RETURN_IF_ERROR(AllocateRange(reserve_.get(), 0, kReserveBytes));
  std::ignore = ftruncate(fileno(reserve_.get()), kReserveBytes);
  has_reserve_ = true;
  return absl::OkStatus();
}

void DataDirectory::ReleaseReserve() {
  if (reserve_ != nullptr) std::ignore = ftruncate(fileno(reserve_.get()), 0);
  has_reserve_ = false;
}

absl::Status DataDirectory::Lock() {
  std::error_code error;
  // Owner-only, because seeds and recipes are confidential.
  if (fs::create_directories(path_, error))
    fs::permissions(path_, fs::perms::owner_all, error);
  if (error) return MakeErrnoError(error.value());
  // Create the count first, so that a lock without it identifies a directory of
  // version 0.1.0.
  if (!Exists(path_ / kLockName)) {
    TERRANE_RETURN_IF_ERROR(
        OpenPrivateFile(kCommitCountName, commit_count_file_));
  }
  TERRANE_RETURN_IF_ERROR(OpenPrivateFile(kLockName, lock_));
  // The kernel releases the flock when the process exits, even on a crash.
  if (flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) == 0)
    return absl::OkStatus();
  if (errno != EWOULDBLOCK) return MakeErrnoError(errno);
  return absl::FailedPreconditionError(
      Format("another server is using the data directory {}; stop it, or "
             "give this one its own --data",
             path_.string()));
}

absl::Status DataDirectory::OpenFiles() {
  std::ifstream count_file(path_ / kCommitCountName);
  count_file >> recorded_commit_count_;
  // Version 0.1.0 generated the admin token after it had created the tables.
  was_used_ = count_file.is_open() ? recorded_commit_count_ > 0
                                   : Exists(GetAdminTokenPath(path_));
  // Check this before SQLite does, which deletes the log of an empty database.
  if (IsEmptyOrMissing(path_ / kDatabaseName) &&
      (was_used_ || !IsEmptyOrMissing(path_ / kLogName))) {
    return MakeLostDatabaseError();
  }
  // Without a count, as after version 0.1.0, only the log itself shows a loss.
  if (!count_file.is_open() && HasCommitsAfterCorruptFrame(path_ / kLogName)) {
    return absl::DataLossError(
        Format("{} has a corrupt frame, and the later commits are lost. {}",
               (path_ / kLogName).string(), FormatRecoveryAdvice(path_)));
  }
  // SQLite creates its other files with the mode of the database.
  TERRANE_RETURN_IF_ERROR(OpenPrivateFile(kDatabaseName, database_));
  for (const char* name : {kDatabaseName, kLogName, kLogIndexName, kLockName}) {
    const fs::path file = path_ / name;
    if (chmod(file.c_str(), kPrivateMode) != 0 && errno != ENOENT) {
      spdlog::warn("cannot set the mode of {} to 0600: {}", file.string(),
                   std::generic_category().message(errno));
    }
  }
  std::error_code error;
  const uintmax_t size = fs::file_size(path_ / kDatabaseName, error);
  allocated_database_bytes_ = error ? 0 : size;
  return absl::OkStatus();
}

absl::Status DataDirectory::OpenPrivateFile(const char* name,
                                            File& file) const {
  const int descriptor =
      open((path_ / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kPrivateMode);
  if (descriptor >= 0) file.reset(fdopen(descriptor, "r+"));
  return file != nullptr ? absl::OkStatus() : MakeErrnoError(errno);
}

absl::Status DataDirectory::MakeErrnoError(int error) const {
  return absl::ErrnoToStatus(error,
                             "cannot use the data directory " + path_.string());
}

absl::Status DataDirectory::MakeLostDatabaseError() const {
  return absl::DataLossError(Format(
      "the data directory {} has been used, but {} is empty or missing, or has "
      "lost its tables with {}. Restore the whole directory from a copy. To "
      "start with no saved worlds, move every file except admin-token out of "
      "it",
      path_.string(), kDatabaseName, kLogName));
}

}  // namespace terrane::store
