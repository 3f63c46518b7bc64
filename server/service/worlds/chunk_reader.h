#ifndef TERRANE_SERVER_SERVICE_WORLDS_CHUNK_READER_H_
#define TERRANE_SERVER_SERVICE_WORLDS_CHUNK_READER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/chunks/chunk_cache.h"
#include "server/generator/grid/rect.h"
#include "server/service/worlds/resolved_world.h"
#include "terrane/v1/chunk.pb.h"

namespace terrane {

using ChunkPtr = std::shared_ptr<const EncodedChunk>;

// Reads one world's chunks in one encoding, through the cache.
class ChunkReader {
 public:
  // Fails unless `encoding` is valid and all of `chunks` is inside the world.
  // Only those chunks may be read.
  static absl::StatusOr<ChunkReader> Open(ChunkCache& cache, WorldPtr world,
                                          const Rect& chunks,
                                          v1::Encoding encoding);

  v1::Encoding encoding() const { return world_key_.encoding; }

  // Never blocks. Returns null on a cache miss.
  ChunkPtr Find(Point chunk) const { return cache_->Find(MakeKey(chunk)); }
  // On a cache miss, generates the chunk or reads it from the store, so it must
  // run on a worker.
  absl::StatusOr<ChunkPtr> Load(Point chunk) const;
  // Like Load(), but returns the parsed message with ENCODING_NONE.
  absl::StatusOr<v1::Chunk> LoadDecoded(Point chunk) const;
  // Like Load(), but ignores edits.
  absl::StatusOr<ChunkPtr> LoadUnedited(Point chunk) const;
  // Appends `count` chunks from `first` in increasing x, stopping at the first
  // error. Cache misses are generated in batches, which is faster than Load().
  absl::Status LoadRow(Point first, int64_t count,
                       std::vector<ChunkPtr>& chunks) const;

 private:
  ChunkReader(ChunkCache& cache, WorldPtr world, v1::Encoding encoding);
  absl::StatusOr<ChunkPtr> LoadStored(const ChunkKey& key) const;
  absl::StatusOr<ChunkPtr> FindOrGenerate(
      const ChunkKey& key,
      absl::FunctionRef<absl::StatusOr<ChunkPtr>()> generate) const;
  int64_t CountChunksToGenerate(Point first, int64_t max_count) const;
  ChunkKey MakeUneditedKey(Point chunk) const;
  ChunkKey MakeKey(Point chunk) const;

  ChunkCache* cache_;
  WorldPtr world_;
  ChunkKey world_key_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_CHUNK_READER_H_
