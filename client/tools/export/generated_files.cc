#include "client/tools/export/generated_files.h"

#include <zlib.h>

#include <system_error>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "common/file_io.h"
#include "common/format.h"

namespace terrane::client {
namespace {

// The comment is "<!-- terrane checksums: FILE... index INDEX -->".
constexpr char kCommentStart[] = "<!-- terrane checksums: ";
constexpr char kIndexLabel[] = " index ";

// Returns "" unless `file` is a regular file: reading a pipe would consume it.
std::string ReadExistingFile(const std::filesystem::path& file) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(file, error);
  if (error) return "";
  return ReadFile(file, size).value_or("unreadable");
}

std::string FormatChecksum(std::string_view content) {
  return Format("{:08x}",
                crc32_z(0, reinterpret_cast<const Bytef*>(content.data()),
                        content.size()));
}

std::string FormatCommentEnd(std::string_view preceding_text) {
  return Format("{}{} -->\n", kIndexLabel, FormatChecksum(preceding_text));
}

absl::Status MakeChangedFileError(const std::filesystem::path& file) {
  return absl::FailedPreconditionError(
      Format("{} exists, and is not as this command wrote it; move or delete "
             "it, or choose another --output",
             file.string()));
}

}  // namespace

GeneratedFiles::GeneratedFiles(std::filesystem::path index_file)
    : index_file_(std::move(index_file)),
      old_index_(ReadExistingFile(index_file_)) {
  const size_t comment = old_index_.rfind(kCommentStart);
  if (comment == std::string::npos) return;
  const size_t start = comment + sizeof(kCommentStart) - 1;
  const std::string list =
      old_index_.substr(start, old_index_.find(kIndexLabel, start) - start);
  checksums_ = absl::StrSplit(
      list, ' ', [](absl::string_view word) { return word.size() == 8; });
}

absl::Status GeneratedFiles::CheckReplaceable(const std::filesystem::path& file,
                                              std::string_view content) {
  checksums_.insert(FormatChecksum(content));
  const std::string existing = ReadExistingFile(file);
  return existing.empty() || checksums_.contains(FormatChecksum(existing))
             ? absl::OkStatus()
             : MakeChangedFileError(file);
}

absl::Status GeneratedFiles::CheckIndexReplaceable() const {
  const std::string_view signed_text =
      std::string_view(old_index_).substr(0, old_index_.rfind(kIndexLabel));
  return old_index_.empty() || old_index_.substr(signed_text.size()) ==
                                   FormatCommentEnd(signed_text)
             ? absl::OkStatus()
             : MakeChangedFileError(index_file_);
}

void GeneratedFiles::AppendChecksums(std::string& index) const {
  index += kCommentStart + absl::StrJoin(checksums_, " ");
  index += FormatCommentEnd(index);
}

}  // namespace terrane::client
