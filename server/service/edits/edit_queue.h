#ifndef TERRANE_SERVER_SERVICE_EDITS_EDIT_QUEUE_H_
#define TERRANE_SERVER_SERVICE_EDITS_EDIT_QUEUE_H_

#include <condition_variable>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "server/base/mutex.h"
#include "server/rpc/quota.h"
#include "server/service/edits/contention_detector.h"
#include "server/service/edits/edit_backlog.h"
#include "server/service/edits/edit_group.h"
#include "server/service/edits/heavy_edit.h"
#include "server/service/edits/heavy_edit_pacer.h"
#include "server/service/edits/pending_edit.h"
#include "server/service/edits/world_size_limit.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/store_writer.h"
#include "server/store/store.h"

namespace terrane {

// Schedules edits fairly among accounts. Thread-safe.
//
// The StoreWriter thread commits light edits in groups of a few milliseconds.
// It passes heavy ones (see WorldEditor) to a second thread, which commits one
// at a time. Meanwhile, only the edits of that one's world wait.
class EditQueue {
 public:
  // `writer` runs this queue's jobs, so it must be destroyed first.
  EditQueue(SavedWorldRegistry& worlds, StoreWriter& writer,
            uint64_t max_world_bytes);

  // Call once. The thread must be destroyed before `writer`.
  std::jthread StartHeavyEditThread();

  uint64_t max_world_bytes() const { return size_limit_.max_bytes(); }
  Quota::Usage GetWorldSizeUsage() const;

  // Completes `edit->reply` once the edit is durable, unless its call should
  // stop before its turn. The edits that arrive during one commit share the
  // next, so none waits for a timer.
  void Enqueue(PendingEditPtr edit);

 private:
  // On the StoreWriter thread:
  void CommitNextGroup();
  EditGroup PopGroup();
  // Charges the members, and queues the unevaluated ones again.
  void SettleGroup(EditGroup& group);
  void FinishHeavyEdit(PendingEditPtr edit, HeavyEditOutcome outcome);
  void LogCommitStatus(const absl::Status& status);

  // On the heavy edit thread. Returns null if `stop` is requested.
  PendingEditPtr WaitForHeavyEdit(const std::stop_token& stop);

  void ScheduleGroup() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  SavedWorldRegistry& worlds_;
  StoreWriter& writer_;
  WorldSizeLimit size_limit_;
  // Kept so that a persistent error is logged only once.
  absl::Status last_commit_status_;

  Mutex mutex_;
  EditBacklog new_edits_ ABSL_GUARDED_BY(mutex_);
  bool group_is_scheduled_ ABSL_GUARDED_BY(mutex_) = false;

  EditBacklog heavy_edits_ ABSL_GUARDED_BY(mutex_);
  HeavyEditPacer pacer_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable heavy_edit_may_start_;
  // True until the edits that waited for a heavy edit have had a group.
  bool heavy_edit_in_progress_ ABSL_GUARDED_BY(mutex_) = false;
  // The heavy edit's world, and the edits that wait for it.
  std::optional<store::WorldId> blocked_world_ ABSL_GUARDED_BY(mutex_);
  std::vector<PendingEditPtr> blocked_edits_ ABSL_GUARDED_BY(mutex_);
  ContentionDetector contention_ ABSL_GUARDED_BY(mutex_);
  // The worlds of the group being committed.
  std::vector<store::WorldId> group_worlds_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_EDIT_QUEUE_H_
