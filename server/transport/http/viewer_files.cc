#include "server/transport/http/viewer_files.h"

#include <initializer_list>
#include <string>

namespace terrane {

Pages GetViewerFiles() {
  struct File {
    const char* path;
    const char* content_type;
    std::initializer_list<unsigned char> content;
  };
  static constexpr std::initializer_list<File> kFiles = {
#include "viewer_files.inc"
  };
  Pages pages;
  for (const File& file : kFiles) {
    pages[file.path] = [&file] {
      return Page{
          file.content_type,
          std::string(reinterpret_cast<const char*>(file.content.begin()),
                      file.content.size())};
    };
  }
  return pages;
}

}  // namespace terrane
