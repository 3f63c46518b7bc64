#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/handlers/handlers.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/store/backup_file.h"
#include "server/store/checksum.h"
#include "terrane/v1/saved_world_messages.pb.h"

namespace terrane {
namespace {

// About a millisecond of work.
constexpr size_t kBackupFragmentBytes = size_t{128} << 10;

// Serializes one snapshot of a world as a backup file. Not thread-safe.
class BackupProducer {
 public:
  BackupProducer(SavedWorldRegistry& worlds, std::string name,
                 Quota::Lease lease)
      : worlds_(worlds), name_(std::move(name)), lease_(std::move(lease)) {}

  bool is_done() const { return ended_ && unsent_.empty(); }

  StreamOr ProduceFragment() {
    if (!world_) TERRANE_RETURN_IF_ERROR(AppendHeader());
    while (!ended_ && unsent_.size() < kBackupFragmentBytes)
      TERRANE_RETURN_IF_ERROR(AppendChunkOrEnd(*world_));
    v1::BackupWorldResponse fragment;
    fragment.set_data(unsent_.substr(0, kBackupFragmentBytes));
    unsent_.erase(0, kBackupFragmentBytes);
    return MakeReplyStream(fragment.SerializeAsString());
  }

 private:
  absl::Status AppendHeader() {
    TERRANE_ASSIGN_OR_RETURN(snapshot_, worlds_.BeginLongSnapshot());
    TERRANE_ASSIGN_OR_RETURN(world_, snapshot_->FindWorld(name_));
    if (!world_) return UnknownWorldError(name_);
    stored::BackupRecord record;
    record.mutable_header()->set_revision(world_->revision);
    TERRANE_ASSIGN_OR_RETURN(*record.mutable_header()->mutable_definition(),
                             snapshot_->ReadDefinition(world_->id));
    writer_.Append(record, unsent_);
    return absl::OkStatus();
  }

  absl::Status AppendChunkOrEnd(const store::WorldRow& world) {
    TERRANE_ASSIGN_OR_RETURN(
        std::optional<store::ChunkRow> chunk,
        snapshot_->ReadNextChunk(world.id, last_position_));
    stored::BackupRecord record;
    if (chunk) {
      last_position_ = chunk->position;
      positions_sum_ += store::ComputePositionChecksum(chunk->position);
      record.set_chunk(std::move(chunk->content));
    } else {
      if (positions_sum_ != world.positions_sum)
        return store::MakeMissingChunksError(name_);
      record.mutable_end();
      ended_ = true;
      snapshot_.reset();
      lease_.reset();
    }
    writer_.Append(record, unsent_);
    return absl::OkStatus();
  }

  SavedWorldRegistry& worlds_;
  const std::string name_;
  Quota::Lease lease_;
  std::unique_ptr<store::Snapshot> snapshot_;
  std::optional<store::WorldRow> world_;
  std::optional<store::ChunkPosition> last_position_;
  uint64_t positions_sum_ = 0;
  store::BackupWriter writer_;
  std::string unsent_;
  bool ended_ = false;
};

// Requests each fragment from a worker after the previous one has been sent.
class BackupStream final : public Stream {
 public:
  BackupStream(Scheduler& scheduler, CallContextPtr call,
               std::shared_ptr<BackupProducer> producer)
      : scheduler_(scheduler),
        call_(std::move(call)),
        producer_(std::move(producer)) {}

  PullResult Pull() override {
    if (fragment_stream_ == nullptr) {
      fragment_stream_ = UnwrapStream(scheduler_.Defer(
          Priority::kBulk, call_,
          [producer = producer_] { return producer->ProduceFragment(); }));
    }
    PullResult result = fragment_stream_->Pull();
    if (result.kind == PullResult::Kind::kLastMessage &&
        !producer_->is_done()) {
      result.kind = PullResult::Kind::kMessage;
      fragment_stream_.reset();
    }
    return result;
  }

 private:
  Scheduler& scheduler_;
  CallContextPtr call_;
  std::shared_ptr<BackupProducer> producer_;
  std::unique_ptr<Stream> fragment_stream_;
};

}  // namespace

StreamOr BackupWorldHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  TERRANE_RETURN_IF_ERROR(CheckWorldName(request.name()));
  TERRANE_ASSIGN_OR_RETURN(Quota::Lease lease, transfer_quota.Acquire(call));
  return std::make_unique<BackupStream>(
      scheduler, call,
      std::make_shared<BackupProducer>(
          saved_worlds, std::move(*request.mutable_name()), std::move(lease)));
}

}  // namespace terrane
