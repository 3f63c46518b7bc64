#ifndef TERRANE_COMMON_UTF8_H_
#define TERRANE_COMMON_UTF8_H_

#include <cstddef>
#include <string_view>

namespace terrane {

constexpr bool IsUtf8Continuation(char byte) { return (byte & 0xc0) == 0x80; }

// Returns the longest prefix of `text` that has at most `max_bytes` bytes and
// ends on a code point boundary.
constexpr std::string_view TruncateUtf8(std::string_view text,
                                        size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && IsUtf8Continuation(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

// Removes the UTF-8 byte order mark that some editors prepend to a file.
constexpr std::string_view StripByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace terrane

#endif  // TERRANE_COMMON_UTF8_H_
