#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/chunks/chunk_batch.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/handlers/defer_with_world.h"
#include "server/service/handlers/handlers.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/proto_geometry.h"
#include "server/service/worlds/resolved_world.h"

namespace terrane {
namespace {

// A message is sent once it reaches this size.
constexpr size_t kTargetMessageBytes = size_t{96} << 10;
// The target duration of a batch, which bounds how long a player's job waits
// behind one. Shorter batches would spend more time on handoffs to the
// transport thread.
constexpr std::chrono::nanoseconds kBatchTime = std::chrono::milliseconds(1);
constexpr int64_t kMinBatchChunks = 32;
constexpr int64_t kMaxBatchChunks = 96;
constexpr int64_t kMaxBatchesAhead = 8;

// A stalled client keeps its batches in memory, so all streams together load
// about this many bytes ahead of their clients.
constexpr int64_t kMaxPrefetchedBytes = int64_t{16} << 20;
constexpr int64_t kMaxBatchBytes = int64_t{128} << 10;

// Streams a rectangle of chunks in row-major order. Cached chunks are read
// during Pull(). After a cache miss, workers load a few batches ahead of the
// client.
class ChunkStream final : public Stream {
 public:
  ChunkStream(ThreadPool& workers, CallContextPtr call, ChunkReader reader,
              const Rect& chunks, const Quota& stream_quota, Quota::Lease lease)
      : workers_(workers),
        call_(std::move(call)),
        reader_(std::move(reader)),
        chunks_(chunks),
        chunk_count_(chunks.width * chunks.height),
        stream_quota_(stream_quota),
        lease_(std::move(lease)) {}

  PullResult Pull() override {
    PullResult result;
    while (result.message.size() < kTargetMessageBytes) {
      const ChunkPtr chunk = PopChunk();
      if (chunk == nullptr) break;
      if (result.message.empty())
        result.message.reserve(kTargetMessageBytes * 5 / 4);
      result.message += chunk->serialized;
    }
    if (result.message.empty()) {
      return status_.ok() ? result
                          : PullResult{.kind = PullResult::Kind::kEnd,
                                       .status = status_};
    }
    const bool last = next_index_ == chunk_count_ && batches_.empty();
    result.kind =
        last ? PullResult::Kind::kLastMessage : PullResult::Kind::kMessage;
    return result;
  }

 private:
  struct Batch {
    std::vector<ChunkPtr> chunks;  // Readable once `loaded` is true.
    absl::Status status;           // The error of the chunk after `chunks`.
    std::chrono::nanoseconds load_time{};
    std::atomic<bool> loaded = false;
    size_t consumed_count = 0;
    int64_t consumed_bytes = 0;
  };

  static Point GetPosition(const Rect& chunks, int64_t index) {
    return {chunks.x + (index % chunks.width),
            chunks.y + (index / chunks.width)};
  }

  // Sets `batch_size_` to the number of chunks that would load in kBatchTime,
  // and `chunk_bytes_` to their mean size, both as in `last`.
  void UpdateEstimates(const Batch& last) {
    const int64_t chunk_count = std::ssize(last.chunks);
    batch_size_ = std::clamp(
        chunk_count * kBatchTime.count() / (last.load_time.count() + 1),
        kMinBatchChunks, kMaxBatchChunks);
    chunk_bytes_ = last.consumed_bytes / chunk_count;
  }

  int64_t ComputePrefetchBytes() const {
    return kMaxPrefetchedBytes /
           std::max<int64_t>(stream_quota_.GetUsage().used, 1);
  }

  // Returns null if the next chunk is still loading or has failed, or if none
  // remain.
  ChunkPtr PopChunk() {
    if (batches_.empty()) {
      if (next_index_ == chunk_count_) return nullptr;
      if (ChunkPtr cached = reader_.Find(GetPosition(chunks_, next_index_))) {
        ++next_index_;
        return cached;
      }
      StartBatch();
      PrefetchBatches();
    }
    Batch& batch = *batches_.front();
    if (!batch.loaded) return nullptr;
    if (batch.consumed_count == batch.chunks.size()) {
      status_ = batch.status;
      return nullptr;
    }
    ChunkPtr chunk = std::move(batch.chunks[batch.consumed_count++]);
    batch.consumed_bytes += std::ssize(chunk->serialized);
    if (batch.consumed_count == batch.chunks.size() && batch.status.ok()) {
      UpdateEstimates(batch);
      batches_.pop_front();
      PrefetchBatches();
    }
    return chunk;
  }

  void PrefetchBatches() {
    const int64_t window =
        std::min({int64_t{2} * workers_.size(), kMaxBatchesAhead,
                  ComputePrefetchBytes() / kMaxBatchBytes});
    while (std::ssize(batches_) < window && next_index_ < chunk_count_ &&
           reader_.Find(GetPosition(chunks_, next_index_)) == nullptr) {
      StartBatch();
    }
  }

  void StartBatch() {
    const int64_t max_bytes = std::min(ComputePrefetchBytes(), kMaxBatchBytes);
    int64_t size =
        std::clamp<int64_t>(max_bytes / chunk_bytes_, 1, batch_size_);
    if (size > ChunkBatch::kMaxChunks) size -= size % ChunkBatch::kMaxChunks;
    const int64_t first = next_index_;
    next_index_ = std::min(first + size, chunk_count_);
    workers_.Submit(
        call_, Priority::kBulk,
        [batch = batches_.emplace_back(std::make_shared<Batch>()), first,
         end = next_index_, call = call_, reader = reader_, rect = chunks_] {
          const auto start = std::chrono::steady_clock::now();
          batch->chunks.reserve(end - first);
          // After an interruption, `batch` keeps the chunks loaded so far.
          absl::Status status;
          for (int64_t index = first + std::ssize(batch->chunks);
               index < end && status.ok() && !call->should_stop();) {
            const Point chunk = GetPosition(rect, index);
            const int64_t count = std::min(end - index, rect.right() - chunk.x);
            status = reader.LoadRow(chunk, count, batch->chunks);
            index += count;
          }
          if (call->should_stop() || ThreadPool::WillRunAgain()) return;
          batch->status = std::move(status);
          batch->load_time = std::chrono::steady_clock::now() - start;
          batch->loaded = true;
          call->Wake();
        });
  }

  ThreadPool& workers_;
  CallContextPtr call_;
  ChunkReader reader_;
  Rect chunks_;
  int64_t chunk_count_;
  // The index of the first chunk that is neither sent nor in a batch.
  int64_t next_index_ = 0;
  int64_t batch_size_ = kMinBatchChunks;
  // Until a batch has been measured, assume chunks that compress badly.
  int64_t chunk_bytes_ = int64_t{8} << 10;
  std::deque<std::shared_ptr<Batch>> batches_;
  absl::Status status_;
  const Quota& stream_quota_;
  Quota::Lease lease_;
};

StreamOr OpenChunkStream(const GetChunksHandler& handler,
                         const CallContextPtr& call, WorldPtr world,
                         const v1::GetChunksRequest& request) {
  const Rect chunks = ToRect(request);
  if (chunks.empty()) {
    return absl::InvalidArgumentError(
        Format("width and height are {} and {}; each must be at least 1",
               chunks.width, chunks.height));
  }
  Scheduler& scheduler =
      handler.schedulers.SelectScheduler(world->saved() != nullptr);
  TERRANE_ASSIGN_OR_RETURN(
      ChunkReader reader,
      ChunkReader::Open(handler.chunk_cache, std::move(world), chunks,
                        request.encoding()));
  TERRANE_RETURN_IF_ERROR(scheduler.Admit(Priority::kBulk, *call));
  TERRANE_ASSIGN_OR_RETURN(Quota::Lease lease,
                           handler.stream_quota.Acquire(call));
  return std::make_unique<ChunkStream>(scheduler.workers(), call,
                                       std::move(reader), chunks,
                                       handler.stream_quota, std::move(lease));
}

}  // namespace

StreamOr GetChunksHandler::Handle(const CallContextPtr& call,
                                  Request request) const {
  TERRANE_ASSIGN_OR_RETURN(WorldPtr cached_world,
                           resolver.Find(request.world(), *call));
  if (cached_world)
    return OpenChunkStream(*this, call, std::move(cached_world), request);
  v1::WorldRef ref = std::move(*request.mutable_world());
  return DeferWithWorld(
      resolver, schedulers, call, Priority::kBulk, std::move(ref),
      [*this, call, request = std::move(request)](const WorldPtr& world) {
        return OpenChunkStream(*this, call, world, request);
      });
}

}  // namespace terrane
