#ifndef TERRANE_CLIENT_TOOLS_EXPORT_GENERATED_FILES_H_
#define TERRANE_CLIENT_TOOLS_EXPORT_GENERATED_FILES_H_

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace terrane::client {

// Tells the files that a command generated from those that the user has since
// changed, so that it replaces only the former. The checksums of the generated
// content are in a comment at the end of an XML or HTML index file.
class GeneratedFiles {
 public:
  // Reads the checksums of an earlier run from `index_file`, if it exists.
  explicit GeneratedFiles(std::filesystem::path index_file);

  const std::string& old_index() const { return old_index_; }

  // Records `content`. Returns FAILED_PRECONDITION if `file` exists with other
  // content than that or an earlier run's.
  absl::Status CheckReplaceable(const std::filesystem::path& file,
                                std::string_view content);

  // The same for the index file.
  absl::Status CheckIndexReplaceable() const;

  // Appends the comment to the new index.
  void AppendChecksums(std::string& index) const;

 private:
  const std::filesystem::path index_file_;
  std::string old_index_;
  std::set<std::string> checksums_;
};

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_EXPORT_GENERATED_FILES_H_
