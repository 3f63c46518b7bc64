#include "client/tools/sweep/contact_sheet.h"

#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "client/cpp/client.h"

namespace terrane::client {
namespace {

constexpr char kHead[] = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>$0</title>
<style>
  :root { color-scheme: light dark; font-family: system-ui, sans-serif; }
  body { margin: 1.5rem; overflow-wrap: anywhere; }
  h1 { font-size: 1.25rem; }
  main { display: grid; gap: 1.25rem;
         grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr)); }
  figure { margin: 0; }
  img { width: 100%; image-rendering: pixelated; }
  code { display: block; opacity: 0.7; user-select: all; }
</style>
<h1>$0</h1>
<main>
)";

constexpr char kFigure[] = R"(<figure>
  <a href="$0"><img src="$0" alt="$1"></a>
  <figcaption>$1 <code>$2</code></figcaption>
</figure>
)";

std::string EscapeHtml(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace

std::string MakeContactSheet(const std::string& title,
                             const std::vector<SheetImage>& images) {
  std::string page = absl::Substitute(kHead, EscapeHtml(title));
  for (const SheetImage& image : images) {
    absl::SubstituteAndAppend(&page, kFigure, PercentEncode(image.file_name),
                              EscapeHtml(image.caption),
                              EscapeHtml(image.code));
  }
  return page + "</main>\n</html>\n";
}

}  // namespace terrane::client
