#ifndef TERRANE_COMMON_COLOR_H_
#define TERRANE_COMMON_COLOR_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace terrane {

// Has the memory layout of an 8-bit PNG RGB pixel.
struct Rgb {
  uint8_t red = 0;
  uint8_t green = 0;
  uint8_t blue = 0;

  friend bool operator==(const Rgb&, const Rgb&) = default;
};

// Has the memory layout of an 8-bit PNG RGBA pixel. Alpha is not premultiplied.
struct Rgba {
  Rgb rgb;
  uint8_t alpha = 0;

  // Composites this color over `background`, in place.
  void BlendOver(Rgb& background) const {
    if (alpha == 0) return;
    background = alpha == 255 ? rgb
                              : Rgb{BlendChannel(rgb.red, background.red),
                                    BlendChannel(rgb.green, background.green),
                                    BlendChannel(rgb.blue, background.blue)};
  }

  friend bool operator==(const Rgba&, const Rgba&) = default;

 private:
  uint8_t BlendChannel(int foreground, int background) const {
    return ((foreground * alpha) + (background * (255 - alpha)) + 127) / 255;
  }
};

// Parses "#rgb", "#rrggbb" or "#rrggbbaa". The empty string is transparent.
// Returns nullopt for any other text.
std::optional<Rgba> ParseColor(std::string_view text);

}  // namespace terrane

#endif  // TERRANE_COMMON_COLOR_H_
