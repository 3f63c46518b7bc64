#ifndef TERRANE_TESTS_SERVER_SERVICE_INSTRUMENTED_STORE_H_
#define TERRANE_TESTS_SERVER_SERVICE_INSTRUMENTED_STORE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/status_macros.h"
#include "server/base/mutex.h"
#include "server/service/worlds/world_definition.h"
#include "server/service/worlds/world_transactions.h"
#include "server/store/store.h"

namespace terrane::store {

// Wraps a store, counts its snapshots and commits, and lets a test intercept
// them.
class InstrumentedStore final : public Store {
 public:
  using Committer = std::function<absl::Status(Transaction& inner)>;

  explicit InstrumentedStore(std::unique_ptr<Store> inner)
      : inner_(std::move(inner)) {}

  int snapshot_count() const { return snapshot_count_; }
  int commit_count() const { return commit_count_; }
  void OnNextCommit(Committer committer) {
    const MutexLock lock(mutex_);
    next_committer_ = std::move(committer);
  }

  // `hook` runs at the start of the next BeginSnapshot().
  void OnNextSnapshot(std::function<void()> hook) {
    const MutexLock lock(mutex_);
    next_snapshot_hook_ = std::move(hook);
  }

  absl::StatusOr<std::unique_ptr<Snapshot>> BeginSnapshot() override {
    ++snapshot_count_;
    if (const auto hook = ConsumeSnapshotHook()) hook();
    return inner_->BeginSnapshot();
  }
  absl::StatusOr<std::unique_ptr<Transaction>> BeginTransaction() override {
    TERRANE_ASSIGN_OR_RETURN(auto inner, inner_->BeginTransaction());
    return std::make_unique<InstrumentedTransaction>(*this, std::move(inner));
  }

 private:
  class InstrumentedTransaction final : public Transaction {
   public:
    InstrumentedTransaction(InstrumentedStore& store,
                            std::unique_ptr<Transaction> inner)
        : store_(store), inner_(std::move(inner)) {}

    LookupResult<WorldRow> FindWorld(std::string_view name) override {
      return inner_->FindWorld(name);
    }
    absl::StatusOr<std::vector<WorldRow>> ListWorlds(std::string_view after,
                                                     int limit) override {
      return inner_->ListWorlds(after, limit);
    }
    absl::StatusOr<std::string> ReadDefinition(WorldId world) override {
      return inner_->ReadDefinition(world);
    }
    LookupResult<ChunkRow> ReadChunk(WorldId world,
                                     ChunkPosition position) override {
      return inner_->ReadChunk(world, position);
    }
    LookupResult<ChunkRow> ReadNextChunk(
        WorldId world, std::optional<ChunkPosition> after) override {
      return inner_->ReadNextChunk(world, after);
    }
    absl::Status ListChunks(
        WorldId world, absl::FunctionRef<void(ChunkPosition)> visit) override {
      return inner_->ListChunks(world, visit);
    }
    absl::Status ListChanges(
        WorldId world, uint64_t revision,
        absl::FunctionRef<void(ChunkPosition, uint64_t)> visit) override {
      return inner_->ListChanges(world, revision, visit);
    }
    LookupResult<WorldRow> LockWorld(WorldId world) override {
      return inner_->LockWorld(world);
    }
    absl::Status PutWorld(const WorldRow& world) override {
      return inner_->PutWorld(world);
    }
    absl::Status PutDefinition(WorldId world,
                               std::string_view definition) override {
      return inner_->PutDefinition(world, definition);
    }
    absl::Status PutChunk(WorldId world, const ChunkRow& chunk) override {
      return inner_->PutChunk(world, chunk);
    }
    absl::Status DropWorld(WorldId world) override {
      return inner_->DropWorld(world);
    }
    LookupResult<IdempotencyRecord> FindIdempotencyRecord(const RequestKey& key,
                                                          Time now) override {
      return inner_->FindIdempotencyRecord(key, now);
    }
    absl::Status PutIdempotencyRecord(const RequestKey& key,
                                      const IdempotencyRecord& record,
                                      Time now) override {
      return inner_->PutIdempotencyRecord(key, record, now);
    }
    absl::StatusOr<uint64_t> GetRecordBytes(const RecordOwner& owner,
                                            Time now) override {
      return inner_->GetRecordBytes(owner, now);
    }
    absl::Status AddRecordBytes(const RecordOwner& owner, uint64_t bytes,
                                Time now) override {
      return inner_->AddRecordBytes(owner, bytes, now);
    }
    absl::StatusOr<bool> CollectGarbage(Time now,
                                        GarbageCursor& cursor) override {
      collects_garbage_ = true;
      return inner_->CollectGarbage(now, cursor);
    }

    absl::Status Commit() override {
      // Garbage collection runs at arbitrary times, so it is neither counted
      // nor intercepted.
      return collects_garbage_ ? inner_->Commit()
                               : store_.ConsumeCommitter()(*inner_);
    }

   private:
    InstrumentedStore& store_;
    std::unique_ptr<Transaction> inner_;
    bool collects_garbage_ = false;
  };

  std::function<void()> ConsumeSnapshotHook() {
    const MutexLock lock(mutex_);
    return std::exchange(next_snapshot_hook_, nullptr);
  }

  Committer ConsumeCommitter() {
    ++commit_count_;
    const MutexLock lock(mutex_);
    return std::exchange(next_committer_, &Transaction::Commit);
  }

  std::unique_ptr<Store> inner_;
  std::atomic<int> snapshot_count_ = 0;
  std::atomic<int> commit_count_ = 0;
  Mutex mutex_;
  std::function<void()> next_snapshot_hook_ ABSL_GUARDED_BY(mutex_);
  Committer next_committer_ ABSL_GUARDED_BY(mutex_) = &Transaction::Commit;
};

}  // namespace terrane::store

#endif  // TERRANE_TESTS_SERVER_SERVICE_INSTRUMENTED_STORE_H_
