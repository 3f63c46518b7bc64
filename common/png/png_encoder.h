#ifndef TERRANE_COMMON_PNG_PNG_ENCODER_H_
#define TERRANE_COMMON_PNG_PNG_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "common/color.h"

struct spng_ctx;

namespace terrane {

// Encodes a PNG of flat colors row by row, so that the uncompressed image is
// never in memory.
class PngEncoder {
 public:
  enum class PixelFormat : uint8_t {
    kRgb,      // A row is an array of Rgb.
    kRgba,     // A row is an array of Rgba.
    kIndexed,  // A row has one palette index byte per pixel.
  };
  static constexpr size_t kMaxPaletteSize = 256;

  PngEncoder();
  PngEncoder(const PngEncoder&) = delete;
  PngEncoder& operator=(const PngEncoder&) = delete;

  // Only kIndexed takes a `palette`, of 1 to kMaxPaletteSize colors.
  absl::Status Start(int64_t width, int64_t height, PixelFormat format,
                     std::span<const Rgb> palette = {});
  absl::Status AddRow(std::span<const std::byte> row);

  // Returns the file, which is complete once the last row has been added.
  std::string TakeFile() { return std::move(file_); }

 private:
  absl::Status SetPalette(std::span<const Rgb> palette);

  std::string file_;
  std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context_;
};

}  // namespace terrane

#endif  // TERRANE_COMMON_PNG_PNG_ENCODER_H_
