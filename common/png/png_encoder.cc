#include "common/png/png_encoder.h"

#include <spng.h>

#include <algorithm>

#include "common/check.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane {
namespace {

static_assert(sizeof(Rgb) == 3 && sizeof(Rgba) == 4);

absl::Status ToStatus(int spng_code) {
  if (spng_code == SPNG_OK || spng_code == SPNG_EOI) return absl::OkStatus();
  return absl::InternalError(
      Format("cannot encode the PNG: {}", spng_strerror(spng_code)));
}

int AppendToString(spng_ctx*, void* file, void* data, size_t size) {
  static_cast<std::string*>(file)->append(static_cast<char*>(data), size);
  return SPNG_OK;
}

spng_color_type ToColorType(PngEncoder::PixelFormat format) {
  using enum PngEncoder::PixelFormat;
  if (format == kIndexed) return SPNG_COLOR_TYPE_INDEXED;
  return format == kRgb ? SPNG_COLOR_TYPE_TRUECOLOR
                        : SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
}

}  // namespace

PngEncoder::PngEncoder()
    : context_(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free) {}

absl::Status PngEncoder::Start(int64_t width, int64_t height,
                               PixelFormat format,
                               std::span<const Rgb> palette) {
  spng_ihdr header = {.width = static_cast<uint32_t>(width),
                      .height = static_cast<uint32_t>(height),
                      .bit_depth = 8,
                      .color_type = static_cast<uint8_t>(ToColorType(format))};
  spng_ctx* const context = context_.get();
  TERRANE_RETURN_IF_ERROR(
      ToStatus(spng_set_png_stream(context, AppendToString, &file_)));
  TERRANE_RETURN_IF_ERROR(ToStatus(spng_set_ihdr(context, &header)));
  if (format == PixelFormat::kIndexed)
    TERRANE_RETURN_IF_ERROR(SetPalette(palette));
  // Flat colors compress better and faster without PNG's prediction filters.
  TERRANE_RETURN_IF_ERROR(ToStatus(
      spng_set_option(context, SPNG_FILTER_CHOICE, SPNG_DISABLE_FILTERING)));
  // At zlib's default level, compression is two thirds of a map's render time.
  constexpr int kCompressionLevel = 2;
  TERRANE_RETURN_IF_ERROR(ToStatus(
      spng_set_option(context, SPNG_IMG_COMPRESSION_LEVEL, kCompressionLevel)));
  return ToStatus(
      spng_encode_image(context, nullptr, 0, SPNG_FMT_PNG,
                        SPNG_ENCODE_PROGRESSIVE | SPNG_ENCODE_FINALIZE));
}

absl::Status PngEncoder::SetPalette(std::span<const Rgb> palette) {
  TERRANE_CHECK(palette.size() <= kMaxPaletteSize, "palette is too large");
  spng_plte chunk = {.n_entries = static_cast<uint32_t>(palette.size())};
  std::ranges::transform(palette, chunk.entries, [](Rgb color) {
    return spng_plte_entry{color.red, color.green, color.blue};
  });
  TERRANE_RETURN_IF_ERROR(ToStatus(spng_set_plte(context_.get(), &chunk)));
  // For one-byte pixels, run-length matching is both fastest and smallest.
  constexpr int kZlibRunLengthStrategy = 3;  // Z_RLE
  return ToStatus(spng_set_option(context_.get(), SPNG_IMG_COMPRESSION_STRATEGY,
                                  kZlibRunLengthStrategy));
}

absl::Status PngEncoder::AddRow(std::span<const std::byte> row) {
  return ToStatus(spng_encode_row(context_.get(), row.data(), row.size()));
}

}  // namespace terrane
