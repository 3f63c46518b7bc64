#ifndef TERRANE_SERVER_CHUNKS_COMPRESSOR_H_
#define TERRANE_SERVER_CHUNKS_COMPRESSOR_H_

#include <memory>
#include <string>
#include <string_view>

#include "server/generator/graph/world_description.h"

struct ZSTD_CCtx_s;

namespace terrane {

// A zstd compressor specialized for tile data. Not thread-safe; reuse one per
// thread.
class Compressor {
 public:
  Compressor();

  // Compresses the tiles of one chunk into a frame that has a content size and
  // a checksum. The result is valid until the next call.
  std::string_view Compress(const WorldDescription& description,
                            std::string_view tiles);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string frame_;
};

// Returns "" if `frame` is corrupt or its content exceeds `max_size` bytes.
std::string Decompress(std::string_view frame, size_t max_size);

}  // namespace terrane

#endif  // TERRANE_SERVER_CHUNKS_COMPRESSOR_H_
