#include "common/color.h"

#include <array>
#include <charconv>
#include <cstddef>

namespace terrane {

std::optional<Rgba> ParseColor(std::string_view text) {
  if (text.empty()) return Rgba();
  const std::string_view digits = text.substr(1);
  if (text[0] != '#' ||
      (digits.size() != 3 && digits.size() != 6 && digits.size() != 8)) {
    return std::nullopt;
  }
  const size_t channel_width = digits.size() == 3 ? 1 : 2;
  std::array<uint8_t, 4> channels = {0, 0, 0, UINT8_MAX};
  for (size_t i = 0; i < digits.size() / channel_width; ++i) {
    const char* const start = &digits[i * channel_width];
    const char* const end = start + channel_width;
    if (std::from_chars(start, end, channels[i], 16).ptr != end)
      return std::nullopt;
    if (channel_width == 1) channels[i] *= 0x11;
  }
  return Rgba{{channels[0], channels[1], channels[2]}, channels[3]};
}

}  // namespace terrane
