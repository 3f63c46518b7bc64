#include "client/tools/export/tmx_layer_data.h"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <new>
#include <vector>

#include "absl/strings/escaping.h"

namespace terrane::client {

static_assert(std::endian::native == std::endian::little);

std::string EncodeLayerData(std::span<const uint16_t> tiles,
                            std::span<const uint32_t> global_ids,
                            absl::FunctionRef<void(int64_t)> on_tiles) {
  constexpr size_t kBlockTiles = size_t{1} << 14;
  z_stream stream = {};
  // deflateInit fails only when out of memory, and deflate cannot fail here.
  if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK) throw std::bad_alloc();
  std::vector<uint32_t> block(kBlockTiles);
  std::vector<Bytef> output(kBlockTiles);
  std::string compressed;
  do {
    const size_t count = std::min(tiles.size(), kBlockTiles);
    std::ranges::transform(tiles.first(count), block.begin(),
                           [&](uint16_t id) { return global_ids[id]; });
    tiles = tiles.subspan(count);
    stream.next_in = reinterpret_cast<Bytef*>(block.data());
    stream.avail_in = count * sizeof(uint32_t);
    do {
      stream.next_out = output.data();
      stream.avail_out = output.size();
      deflate(&stream, tiles.empty() ? Z_FINISH : Z_NO_FLUSH);
      compressed.append(output.data(), stream.next_out);
    } while (stream.avail_out == 0);
    on_tiles(static_cast<int64_t>(count));
  } while (!tiles.empty());
  deflateEnd(&stream);
  return absl::Base64Escape(compressed);
}

}  // namespace terrane::client
