#include "server/service/worlds/store_writer.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <stop_token>
#include <utility>

#include "common/sleep.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/service/worlds/saved_world.h"

namespace terrane {
namespace {

constexpr std::chrono::hours kGarbageCollectionInterval(1);
constexpr std::chrono::milliseconds kGarbageTransactionTime(2);

// Returns true if more may remain.
absl::StatusOr<bool> CollectGarbageBatches(SavedWorldRegistry& worlds,
                                           store::GarbageCursor& cursor) {
  const store::GarbageCursor initial_cursor = cursor;
  bool has_more = false;
  const auto collect_batch = [&](store::Transaction& transaction) {
    TERRANE_ASSIGN_OR_RETURN(
        has_more,
        transaction.CollectGarbage(std::chrono::system_clock::now(), cursor));
    return absl::OkStatus();
  };
  const auto commit_batches = [&] {
    TERRANE_ASSIGN_OR_RETURN(const auto transaction, worlds.BeginTransaction());
    const auto end = std::chrono::steady_clock::now() + kGarbageTransactionTime;
    do {
      TERRANE_RETURN_IF_ERROR(collect_batch(*transaction));
    } while (has_more && std::chrono::steady_clock::now() < end);
    return transaction->Commit();
  };
  absl::Status status = commit_batches();
  // The reserved space holds only one batch.
  if (status == store::MakeDiskFullError()) {
    status =
        worlds.CommitEvenIfDiskIsFull([&](store::Transaction& transaction) {
          cursor = initial_cursor;
          return collect_batch(transaction);
        });
  }
  TERRANE_RETURN_IF_ERROR(status);
  return has_more;
}

}  // namespace

StoreWriter::StoreWriter(SavedWorldRegistry& worlds)
    : worlds_(worlds), garbage_collector_([this](const std::stop_token& stop) {
        for (bool running = true; running;
             running = SleepUnlessStopped(stop, kGarbageCollectionInterval))
          CollectGarbage();
      }) {
  worlds.SetEvictionCallback(
      [this](const std::string& name) { ScheduleSync(name); });
}

StreamOr StoreWriter::Defer(CallContextPtr call, Scheduler::Task task) {
  return scheduler_.Defer(Priority::kPlayer, std::move(call), std::move(task));
}

void StoreWriter::Submit(ThreadPool::Job job) {
  scheduler_.workers().Submit(Priority::kPlayer, std::move(job));
}

void StoreWriter::ScheduleSync(const std::string& name) {
  if (!name.empty() && !worlds_.IsOpen(name)) return;
  const MutexLock lock(mutex_);
  if (pending_names_.empty()) Submit([this] { SynchronizePending(); });
  pending_names_.insert(name);
}

void StoreWriter::SynchronizePending() {
  std::set<std::string> names;
  {
    const MutexLock lock(mutex_);
    names.swap(pending_names_);
  }
  // Errors are ignored: the world is retried on the next poll, or becomes
  // stale.
  if (names.erase("") > 0) {
    if (const auto outdated = worlds_.FindOutdatedWorlds(); outdated.ok())
      names.insert(outdated->begin(), outdated->end());
  }
  for (const std::string& name : names) worlds_.Synchronize(name).IgnoreError();
}

void StoreWriter::CollectGarbage() {
  const MutexLock lock(mutex_);
  if (std::exchange(garbage_pass_requested_, true) || collecting_garbage_)
    return;
  collecting_garbage_ = true;
  Submit([this] { ContinueGarbagePass(); });
}

void StoreWriter::ContinueGarbagePass() {
  if (!garbage_cursor_) {
    const MutexLock lock(mutex_);
    collecting_garbage_ = std::exchange(garbage_pass_requested_, false);
    if (!collecting_garbage_) return;
    garbage_cursor_.emplace();
  }
  const absl::StatusOr<bool> has_more =
      CollectGarbageBatches(worlds_, *garbage_cursor_);
  // After another error, the hourly pass retries.
  bool continues = has_more.value_or(false);
  if (absl::IsDataLoss(has_more.status())) {
    spdlog::error(
        "garbage collection skips the corrupt rows of {}: {}",
        garbage_cursor_->world
            ? "deleted world " + FormatWorldId(*garbage_cursor_->world)
            : "expired idempotency records",
        std::string(has_more.status().message()));
    continues = garbage_cursor_->SkipFailedRows();
  }
  if (!continues) garbage_cursor_.reset();
  Submit([this] { ContinueGarbagePass(); });
}

StoreFollower::StoreFollower(SavedWorldRegistry& worlds, StoreWriter& writer)
    : store_(worlds.shared_store()) {
  if (store_ == nullptr) return;
  const auto schedule_sync = [&writer](const std::string& name) {
    writer.ScheduleSync(name);
  };
  store_->SetListener(schedule_sync);
  // Notifications that arrive while a world is loading are ignored, so
  // synchronize once it is open.
  worlds.SetOpenCallback(schedule_sync);
  // This thread never blocks on the store, so stale streams end on time.
  poller_ = std::jthread([&worlds, &writer](const std::stop_token& stop) {
    while (SleepUnlessStopped(stop, std::chrono::seconds(1))) {
      writer.ScheduleSync("");
      worlds.EndStaleStreams();
    }
  });
}

StoreFollower::~StoreFollower() {
  if (store_ != nullptr) store_->SetListener(nullptr);
}

}  // namespace terrane
