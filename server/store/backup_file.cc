#include "server/store/backup_file.h"

#include <cstring>
#include <optional>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/store/checksum.h"

namespace terrane::store {
namespace {

constexpr std::string_view kMagic = "TERRANE-BKP\n";
constexpr uint32_t kVersion = 1;
constexpr size_t kPreambleBytes = kMagic.size() + sizeof(kVersion);
// Twice the maximum size of a recipe.
constexpr uint32_t kMaxRecordBytes = uint32_t{8} << 20;

template <typename Integer>
void AppendInteger(Integer value, std::string& file) {
  file.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <typename Integer>
Integer ReadInteger(std::string_view bytes, size_t offset) {
  Integer value = 0;
  std::memcpy(&value, bytes.data() + offset, sizeof(value));
  return value;
}

}  // namespace

void BackupWriter::Append(const stored::BackupRecord& record,
                          std::string& file) {
  if (!std::exchange(started_, true)) {
    file += kMagic;
    AppendInteger(kVersion, file);
  }
  const std::string body = record.SerializeAsString();
  checksum_ = ComputeChecksum(body, checksum_);
  AppendInteger(static_cast<uint32_t>(body.size()), file);
  file += body;
  AppendInteger(checksum_, file);
}

void BackupReader::AddBytes(std::string_view bytes) {
  buffer_.erase(0, read_offset_);
  buffer_file_offset_ += std::exchange(read_offset_, 0);
  buffer_ += bytes;
}

LookupResult<stored::BackupRecord> BackupReader::ReadNextRecord() {
  if (state_ == State::kExpectPreamble) {
    if (GetUnreadBytes().size() < kPreambleBytes) return std::nullopt;
    TERRANE_RETURN_IF_ERROR(ReadPreamble());
  }
  const std::string_view bytes = GetUnreadBytes();
  if (state_ == State::kDone && !bytes.empty()) return MakeCorruptRecordError();
  if (bytes.size() < sizeof(uint32_t)) return std::nullopt;
  const auto size = ReadInteger<uint32_t>(bytes, 0);
  if (size > kMaxRecordBytes) return MakeCorruptRecordError();
  const size_t frame_size = sizeof(size) + size + sizeof(checksum_);
  if (bytes.size() < frame_size) return std::nullopt;

  const std::string_view body = bytes.substr(sizeof(size), size);
  checksum_ = ComputeChecksum(body, checksum_);
  stored::BackupRecord record;
  if (checksum_ != ReadInteger<uint64_t>(bytes, sizeof(size) + size) ||
      !record.ParseFromArray(body.data(), static_cast<int>(size)) ||
      record.record_case() == stored::BackupRecord::RECORD_NOT_SET ||
      record.has_header() != (state_ == State::kExpectHeader)) {
    return MakeCorruptRecordError();
  }
  state_ = record.has_end() ? State::kDone : State::kExpectChunkOrEnd;
  read_offset_ += frame_size;
  return record;
}

absl::Status BackupReader::CheckComplete() const {
  if (state_ == State::kDone) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Format("the backup is truncated after {} bytes",
             buffer_file_offset_ + buffer_.size()));
}

absl::Status BackupReader::ReadPreamble() {
  const auto version = ReadInteger<uint32_t>(GetUnreadBytes(), kMagic.size());
  if (!GetUnreadBytes().starts_with(kMagic) || version == 0)
    return absl::InvalidArgumentError("this is not a Terrane backup");
  if (version > kVersion) {
    return absl::FailedPreconditionError(Format(
        "the backup's format is version {}, from a later release; this one "
        "reads up to version {}",
        version, kVersion));
  }
  read_offset_ += kPreambleBytes;
  state_ = State::kExpectHeader;
  return absl::OkStatus();
}

absl::Status BackupReader::MakeCorruptRecordError() const {
  return absl::InvalidArgumentError(
      Format("the backup is corrupt: invalid record at byte {}",
             buffer_file_offset_ + read_offset_));
}

}  // namespace terrane::store
