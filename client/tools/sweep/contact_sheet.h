#ifndef TERRANE_CLIENT_TOOLS_SWEEP_CONTACT_SHEET_H_
#define TERRANE_CLIENT_TOOLS_SWEEP_CONTACT_SHEET_H_

#include <string>
#include <vector>

namespace terrane::client {

struct SheetImage {
  std::string file_name;  // In the same directory as the sheet.
  std::string caption;
  std::string code;
};

// Returns an HTML page that shows `images` in a grid. All arguments are
// escaped.
std::string MakeContactSheet(const std::string& title,
                             const std::vector<SheetImage>& images);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_SWEEP_CONTACT_SHEET_H_
