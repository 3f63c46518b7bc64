#include "server/chunks/compressor.h"

// For ZSTD_compressSequences, which is why zstd is linked statically.
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <new>
#include <span>
#include <vector>

#include "common/check.h"
#include "server/chunks/match_finder.h"
#include "server/generator/graph/tile_layout.h"

namespace terrane {
namespace {

// Returns the sequences of `tiles` as one zstd block. The span is valid until
// this thread's next call.
std::span<const ZSTD_Sequence> FindSequences(
    const WorldDescription& description, std::string_view tiles) {
  TERRANE_CHECK(tiles.size() <= ZSTD_BLOCKSIZE_MAX,
                "tiles.size() exceeds one zstd block");
  thread_local std::vector<ZSTD_Sequence> sequences;
  const size_t max_sequences =
      (tiles.size() / MatchFinder::kMinMatchLength) + 1;
  if (sequences.size() < max_sequences) sequences.resize(max_sequences);
  ZSTD_Sequence* next = sequences.data();
  uint32_t covered = 0;
  for (size_t index = 0; index < description.layers.size(); ++index) {
    // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): binary data.
    const LayerView layer(description, description.GetChunkRect(0, 0), index,
                          tiles.data());
    // NOLINTEND(bugprone-suspicious-stringview-data-usage)
    const auto layer_start =
        static_cast<uint32_t>(layer.bytes().data() - tiles.data());
    const MatchFinder matches(std::string_view(layer.bytes()),
                              layer.bytes_per_tile(),
                              static_cast<int>(layer.bytes_per_row()));
    const std::span<const uint16_t> edges = matches.edges();
    for (size_t i = 0; i < edges.size(); i += 2) {
      const uint32_t start = layer_start + edges[i];
      const uint32_t end = layer_start + edges[i + 1];
      *next++ = {.offset = static_cast<uint32_t>(matches.distance()),
                 .litLength = start - covered,
                 .matchLength = end - start};
      covered = end;
    }
  }
  *next++ = {.litLength = static_cast<uint32_t>(tiles.size() - covered)};
  return {sequences.data(), next};
}

}  // namespace

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (context_ == nullptr) throw std::bad_alloc();
  const auto set = [&](ZSTD_cParameter parameter, int value) {
    const size_t result =
        ZSTD_CCtx_setParameter(context_.get(), parameter, value);
    TERRANE_CHECK(ZSTD_isError(result) == 0, "zstd rejected a parameter");
  };
  set(ZSTD_c_compressionLevel, 1);
  set(ZSTD_c_checksumFlag, 1);
  set(ZSTD_c_minMatch, MatchFinder::kMinMatchLength);
  set(ZSTD_c_blockDelimiters, ZSTD_sf_explicitBlockDelimiters);
  // All matches of a layer have the same offset, which repeat codes encode in
  // almost no bits.
  set(ZSTD_c_searchForExternalRepcodes, ZSTD_ps_enable);
  set(ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);  // The hash table is unused.
}

std::string_view Compressor::Compress(const WorldDescription& description,
                                      std::string_view tiles) {
  const size_t bound = ZSTD_compressBound(tiles.size());
  if (frame_.size() < bound) frame_.resize(bound);
  const std::span<const ZSTD_Sequence> sequences =
      FindSequences(description, tiles);
  const size_t size = ZSTD_compressSequences(
      context_.get(), frame_.data(), frame_.size(), sequences.data(),
      sequences.size(), tiles.data(), tiles.size());
  // `frame_` has ZSTD_compressBound() bytes, so only an allocation can fail.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {frame_.data(), size};
}

std::string Decompress(std::string_view frame, size_t max_size) {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (context == nullptr) throw std::bad_alloc();
  std::string tiles(max_size, '\0');
  const size_t size = ZSTD_decompressDCtx(
      context.get(), tiles.data(), tiles.size(), frame.data(), frame.size());
  tiles.resize(ZSTD_isError(size) != 0 ? 0 : size);
  return tiles;
}

}  // namespace terrane
