#include "server/service/edits/edit_queue.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <utility>

#include "server/rpc/stream.h"
#include "server/service/worlds/saved_world.h"

namespace terrane {
namespace {

// Bounds what a group prefetches.
constexpr size_t kMaxGroupChunks = 256;
// While several clients are editing, each one's part of a group is limited,
// because the others' next edits wait for the group.
constexpr size_t kMaxContendedClientChunks = 24;

// Charged when an edit joins a group, so that accounts take turns within it.
// SettleGroup() corrects it.
constexpr std::chrono::microseconds kEstimatedEditTime(20);

void CompleteEdit(PendingEditPtr edit) {
  DeferredReply reply = std::move(edit->reply);
  absl::StatusOr<std::string> result = std::move(edit->result);
  // Release the leases first, so that a client that has its reply can
  // immediately acquire them again.
  edit.reset();
  reply.Complete(result.ok() ? StreamOr(MakeReplyStream(*std::move(result)))
                             : result.status());
}

}  // namespace

EditQueue::EditQueue(SavedWorldRegistry& worlds, StoreWriter& writer,
                     uint64_t max_world_bytes)
    : worlds_(worlds), writer_(writer), size_limit_(max_world_bytes) {}

std::jthread EditQueue::StartHeavyEditThread() {
  return std::jthread([this](const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] {
      const MutexLock lock(mutex_);
      heavy_edit_may_start_.notify_one();
    });
    while (PendingEditPtr edit = WaitForHeavyEdit(stop)) {
      const auto start = std::chrono::steady_clock::now();
      HeavyEditOutcome outcome = CommitHeavyEdit(worlds_, size_limit_, *edit);
      const auto end = std::chrono::steady_clock::now();
      {
        const MutexLock lock(mutex_);
        heavy_edits_.Charge(edit->account(), end - start);
        pacer_.RecordHeavyEdit(edit->world_id(), outcome.transaction_time, end);
      }
      writer_.Submit([this, edit = std::move(edit),
                      outcome = std::move(outcome)]() mutable {
        FinishHeavyEdit(std::move(edit), std::move(outcome));
      });
    }
  });
}

Quota::Usage EditQueue::GetWorldSizeUsage() const {
  return size_limit_.GetUsage(worlds_.GetLargestStoredBytes());
}

void EditQueue::Enqueue(PendingEditPtr edit) {
  const MutexLock lock(mutex_);
  new_edits_.Push(std::move(edit));
  ScheduleGroup();
}

// Each group is a job of its own, so other jobs of the writer wait for at most
// one.
void EditQueue::ScheduleGroup() {
  if (new_edits_.empty() || std::exchange(group_is_scheduled_, true)) return;
  writer_.Submit([this] {
    CommitNextGroup();
    const MutexLock lock(mutex_);
    group_is_scheduled_ = false;
    ScheduleGroup();
  });
}

void EditQueue::CommitNextGroup() {
  EditGroup group = PopGroup();
  if (group.empty()) return;
  const absl::Status status = CommitEditGroup(worlds_, size_limit_, group);
  LogCommitStatus(status);
  if (!status.ok()) {
    std::set<std::string> names;
    for (GroupMember& member : group) {
      member.state = GroupMember::State::kEvaluated;
      member.edit->result = status;
      names.insert(member.edit->world_name());
    }
    // The commit may have succeeded despite the error. If this synchronization
    // fails, the next edit repeats it.
    for (const std::string& name : names)
      worlds_.Synchronize(name).IgnoreError();
  }
  SettleGroup(group);
  for (GroupMember& member : group) {
    if (member.edit != nullptr) CompleteEdit(std::move(member.edit));
  }
}

EditGroup EditQueue::PopGroup() {
  EditGroup group;
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  std::map<ContentionDetector::Client, size_t> chunks_by_client;
  for (size_t chunk_count = 0; chunk_count < kMaxGroupChunks;) {
    PendingEditPtr edit = new_edits_.Pop();
    if (edit == nullptr) break;
    if (edit->world_id() == blocked_world_) {
      blocked_edits_.push_back(std::move(edit));
      continue;
    }
    new_edits_.Charge(edit->account(), kEstimatedEditTime);
    chunk_count += edit->edit.chunks.size();
    const ContentionDetector::Client client(
        edit->world_id(), edit->account().path[Account::kClientLevel]);
    const size_t client_chunk_count = chunks_by_client[client] +=
        edit->edit.chunks.size();
    group_worlds_.push_back(edit->world_id());
    group.push_back({.edit = std::move(edit)});
    if (contention_.RecordEdit(client, now) &&
        client_chunk_count >= kMaxContendedClientChunks)
      break;
  }
  return group;
}

void EditQueue::SettleGroup(EditGroup& group) {
  const auto now = std::chrono::steady_clock::now();
  const MutexLock lock(mutex_);
  group_worlds_.clear();
  for (GroupMember& member : group) {
    new_edits_.Charge(member.edit->account(), member.time - kEstimatedEditTime);
    if (member.state == GroupMember::State::kEvaluated)
      pacer_.RecordLightEdit(member.edit->world_id(), now);
    if (member.state == GroupMember::State::kHeavy)
      heavy_edits_.Push(std::move(member.edit));
  }
  for (GroupMember& member : std::views::reverse(group)) {
    if (member.state == GroupMember::State::kNotReached)
      new_edits_.PushFront(std::move(member.edit));
  }
  if (!heavy_edits_.empty() || blocked_world_)
    heavy_edit_may_start_.notify_one();
}

PendingEditPtr EditQueue::WaitForHeavyEdit(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kPacerPollInterval(50);
  MutexLock lock(mutex_);
  while (!stop.stop_requested()) {
    const auto now = std::chrono::steady_clock::now();
    if (heavy_edit_in_progress_ || heavy_edits_.empty()) {
      lock.Wait(heavy_edit_may_start_);
    } else if (!pacer_.MayStartHeavyEdit(now)) {
      heavy_edits_.DiscardStoppedEdits();
      lock.WaitFor(heavy_edit_may_start_, kPacerPollInterval);
    } else if (PendingEditPtr edit = heavy_edits_.Pop()) {
      heavy_edit_in_progress_ = true;
      blocked_world_ = edit->world_id();
      // A commit to the world would invalidate the edit's snapshot.
      while (std::ranges::contains(group_worlds_, edit->world_id()))
        lock.Wait(heavy_edit_may_start_);
      return edit;
    }
  }
  return nullptr;
}

void EditQueue::FinishHeavyEdit(PendingEditPtr edit, HeavyEditOutcome outcome) {
  LogCommitStatus(outcome.status);
  std::optional<WorldWrites>& writes = outcome.writes;
  if (outcome.status.ok() && writes && !writes->world->saved()->superseded() &&
      writes->world->saved()->revision() == writes->base_revision) {
    writes->Publish();
  } else {
    outcome.status.Update(worlds_.Synchronize(edit->world_name()));
  }
  if (!outcome.status.ok()) edit->result = outcome.status;
  if (!outcome.status.ok() || writes)
    CompleteEdit(std::exchange(edit, nullptr));
  {
    const MutexLock lock(mutex_);
    blocked_world_.reset();
    for (PendingEditPtr& blocked : std::views::reverse(blocked_edits_))
      new_edits_.PushFront(std::move(blocked));
    blocked_edits_.clear();
    // The world has changed, so evaluate the edit again.
    if (edit != nullptr) new_edits_.PushFront(std::move(edit));
  }
  CommitNextGroup();
  const MutexLock lock(mutex_);
  heavy_edit_in_progress_ = false;
  heavy_edit_may_start_.notify_one();
  ScheduleGroup();
}

void EditQueue::LogCommitStatus(const absl::Status& status) {
  if (std::exchange(last_commit_status_, status) == status) return;
  if (status.ok()) {
    spdlog::info("edits are being stored again");
  } else {
    spdlog::error("edits cannot be stored: {}", status.ToString());
  }
}

}  // namespace terrane
