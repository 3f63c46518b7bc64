#include "server/service/edits/edit_group.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "server/service/edits/world_editor.h"
#include "server/service/worlds/saved_world.h"
#include "server/store/store.h"

namespace terrane {
namespace {

// A group applies no further edit once it has this cost. A time limit would
// shrink groups just when the core is busy, and so raise the cost of each edit.
constexpr size_t kMaxGroupCost = size_t{3} << 20;

store::AccessSet ComputeAccessSet(const EditGroup& group) {
  store::AccessSet access_set;
  for (const GroupMember& member : group) {
    const PendingEdit& edit = *member.edit;
    const store::WorldId id = edit.world_id();
    access_set.worlds.push_back(id);
    for (const Point chunk : edit.edit.chunks)
      access_set.chunks.emplace_back(id, ToChunkPosition(chunk));
    if (edit.request_id.empty()) continue;
    const std::string& token_id = edit.principal().token_id;
    access_set.requests.push_back({id, token_id, edit.request_id});
    access_set.record_owners.push_back({id, token_id});
  }
  std::ranges::sort(access_set.worlds);
  const auto duplicates = std::ranges::unique(access_set.worlds);
  access_set.worlds.erase(duplicates.begin(), duplicates.end());
  for (const store::WorldId id : access_set.worlds)
    access_set.record_owners.push_back({id, store::RecordOwner::kAllTokens});
  return access_set;
}

class GroupCommitter {
 public:
  using Clock = std::chrono::steady_clock;

  GroupCommitter(SavedWorldRegistry& worlds, WorldSizeLimit& limit)
      : worlds_(worlds), limit_(limit) {}

  absl::Status Commit(EditGroup& group) {
    TERRANE_ASSIGN_OR_RETURN(transaction_, worlds_.BeginTransaction());
    start_time_ = Clock::now();  // Waiting for a heavy edit is not charged.
    TERRANE_RETURN_IF_ERROR(transaction_->LockAndPrefetch(
        ComputeAccessSet(group), std::chrono::system_clock::now()));
    Clock::time_point time = Clock::now();
    size_t cost = 0;
    for (GroupMember& member : group) {
      TERRANE_RETURN_IF_ERROR(Apply(member));
      const Clock::time_point previous = std::exchange(time, Clock::now());
      member.time = time - previous;
      cost += member.cost;
      if (cost >= kMaxGroupCost) break;
    }
    std::vector<WorldWrites> writes;
    for (auto& [id, editor] : editors_) {
      writes.push_back(std::move(editor).Finish());
      TERRANE_RETURN_IF_ERROR(writes.back().WriteTo(*transaction_));
    }
    TERRANE_RETURN_IF_ERROR(transaction_->Commit());
    transaction_.reset();
    for (WorldWrites& world_writes : writes) world_writes.Publish();
    DivideSharedTime(group);
    return absl::OkStatus();
  }

 private:
  absl::Status Apply(GroupMember& member) {
    PendingEdit& edit = *member.edit;
    member.state = GroupMember::State::kEvaluated;
    auto editor = editors_.find(edit.world_id());
    if (editor == editors_.end()) {
      if (transaction_->IsLockedForLong(edit.world_id())) {
        member.state = GroupMember::State::kHeavy;
        return absl::OkStatus();
      }
      const std::string& name = edit.world_name();
      TERRANE_ASSIGN_OR_RETURN(std::optional<store::WorldRow> row,
                               transaction_->LockWorld(edit.world_id()));
      TERRANE_ASSIGN_OR_RETURN(WorldPtr world,
                               worlds_.Synchronize(name, *transaction_));
      if (!row || world == nullptr) {
        edit.result = row ? StaleWorldError(name) : UnknownWorldError(name);
        return absl::OkStatus();
      }
      editor = editors_
                   .try_emplace(edit.world_id(), *transaction_,
                                std::move(world), *std::move(row), limit_,
                                WorldEditor::Mode::kLightEdits)
                   .first;
    }
    const size_t previous_cost = editor->second.cost();
    TERRANE_ASSIGN_OR_RETURN(const bool is_light, editor->second.Apply(edit));
    if (!is_light) member.state = GroupMember::State::kHeavy;
    member.cost = editor->second.cost() - previous_cost;
    return absl::OkStatus();
  }

  void DivideSharedTime(EditGroup& group) const {
    const auto get_weight = [](const GroupMember& member) {
      constexpr double kCostOfAnyEdit = 4096;
      return member.state == GroupMember::State::kNotReached
                 ? 0
                 : kCostOfAnyEdit + static_cast<double>(member.cost);
    };
    std::chrono::nanoseconds shared_time = Clock::now() - start_time_;
    double total_weight = 0;
    for (const GroupMember& member : group) {
      shared_time -= member.time;
      total_weight += get_weight(member);
    }
    for (GroupMember& member : group) {
      member.time += std::chrono::duration_cast<std::chrono::nanoseconds>(
          shared_time * (get_weight(member) / total_weight));
    }
  }

  SavedWorldRegistry& worlds_;
  WorldSizeLimit& limit_;
  std::unique_ptr<store::Transaction> transaction_;
  Clock::time_point start_time_;
  std::map<store::WorldId, WorldEditor> editors_;
};

}  // namespace

absl::Status CommitEditGroup(SavedWorldRegistry& worlds, WorldSizeLimit& limit,
                             EditGroup& group) {
  return GroupCommitter(worlds, limit).Commit(group);
}

}  // namespace terrane
