#include "server/service/worlds/chunk_reader.h"

#include <algorithm>
#include <string>
#include <utility>

#include "common/format.h"
#include "common/status_macros.h"
#include "server/chunks/chunk_batch.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/stored_chunk.h"

namespace terrane {

absl::StatusOr<ChunkReader> ChunkReader::Open(ChunkCache& cache, WorldPtr world,
                                              const Rect& chunks,
                                              v1::Encoding encoding) {
  if (!v1::Encoding_IsValid(encoding)) {
    return absl::InvalidArgumentError(
        Format("encoding is {}; it must be ENCODING_ZSTD or ENCODING_NONE",
               static_cast<int>(encoding)));
  }
  TERRANE_RETURN_IF_ERROR(world->CheckChunksInBounds(chunks));
  if (encoding == v1::ENCODING_UNSPECIFIED) encoding = v1::ENCODING_ZSTD;
  return ChunkReader(cache, std::move(world), encoding);
}

ChunkReader::ChunkReader(ChunkCache& cache, WorldPtr world,
                         v1::Encoding encoding)
    : cache_(&cache),
      world_(std::move(world)),
      world_key_{.digest = world_->generator().digest(),
                 .seed = world_->generator().seed(),
                 .encoding = encoding} {}

absl::StatusOr<ChunkPtr> ChunkReader::Load(Point chunk) const {
  const ChunkKey key = MakeKey(chunk);
  return key.revision == 0 ? LoadUnedited(chunk) : LoadStored(key);
}

absl::StatusOr<v1::Chunk> ChunkReader::LoadDecoded(Point chunk) const {
  TERRANE_ASSIGN_OR_RETURN(const ChunkPtr encoded, Load(chunk));
  return DecodeChunk(world_->description(), *encoded);
}

absl::StatusOr<ChunkPtr> ChunkReader::LoadUnedited(Point chunk) const {
  return FindOrGenerate(MakeUneditedKey(chunk), [&] {
    return GenerateChunk(world_->generator(), chunk, encoding());
  });
}

absl::Status ChunkReader::LoadRow(Point first, int64_t count,
                                  std::vector<ChunkPtr>& chunks) const {
  ChunkBatch batch(world_->generator());
  const int64_t end = first.x + count;
  for (Point chunk = first; chunk.x < end; ++chunk.x) {
    const auto generate = [&]() -> absl::StatusOr<ChunkPtr> {
      const int64_t max_count = std::min(end - chunk.x, ChunkBatch::kMaxChunks);
      if (!batch.Contains(chunk)) {
        TERRANE_RETURN_IF_ERROR(
            batch.Generate(chunk, CountChunksToGenerate(chunk, max_count)));
      }
      return batch.Encode(chunk, encoding());
    };
    const ChunkKey key = MakeKey(chunk);
    TERRANE_ASSIGN_OR_RETURN(
        ChunkPtr loaded,
        key.revision == 0 ? FindOrGenerate(key, generate) : LoadStored(key));
    chunks.push_back(std::move(loaded));
  }
  return absl::OkStatus();
}

absl::StatusOr<ChunkPtr> ChunkReader::LoadStored(const ChunkKey& key) const {
  const auto read_from_store = [&]() -> absl::StatusOr<ChunkPtr> {
    TERRANE_ASSIGN_OR_RETURN(const std::string stored,
                             world_->saved()->ReadChunk({key.x, key.y}));
    ++cache_->stored_count;
    return TranscodeStoredChunk(world_->generator(), stored, encoding());
  };
  return cache_->GetOrTryLoad(key, read_from_store);
}

absl::StatusOr<ChunkPtr> ChunkReader::FindOrGenerate(
    const ChunkKey& key,
    absl::FunctionRef<absl::StatusOr<ChunkPtr>()> generate) const {
  return cache_->GetOrTryLoad(key, [&] {
    absl::StatusOr<ChunkPtr> chunk = generate();
    if (chunk.ok()) ++cache_->generated_count;
    return chunk;
  });
}

// Returns the length of the run of unedited, uncached chunks that starts at
// `first`, from 1 to `max_count`.
int64_t ChunkReader::CountChunksToGenerate(Point first,
                                           int64_t max_count) const {
  int64_t count = 1;
  for (; count < max_count; ++count) {
    const ChunkKey key = MakeKey({first.x + count, first.y});
    if (key.revision != 0 || cache_->Find(key) != nullptr) break;
  }
  return count;
}

ChunkKey ChunkReader::MakeUneditedKey(Point chunk) const {
  ChunkKey key = world_key_;
  key.x = static_cast<int32_t>(chunk.x);
  key.y = static_cast<int32_t>(chunk.y);
  return key;
}

ChunkKey ChunkReader::MakeKey(Point chunk) const {
  ChunkKey key = MakeUneditedKey(chunk);
  if (const SavedWorld* saved = world_->saved().get()) {
    key.revision = saved->GetChunkRevision(chunk);
    if (key.revision != 0) key.saved_world_key = saved->cache_key();
  }
  return key;
}

}  // namespace terrane
