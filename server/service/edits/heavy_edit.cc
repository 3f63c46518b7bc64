#include "server/service/edits/heavy_edit.h"

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "common/status_macros.h"
#include "server/service/worlds/saved_world.h"
#include "server/store/store.h"

namespace terrane {
namespace {

class HeavyEditCommitter {
 public:
  HeavyEditCommitter(SavedWorldRegistry& worlds, WorldSizeLimit& limit,
                     PendingEdit& pending)
      : worlds_(worlds), limit_(limit), pending_(pending) {}

  HeavyEditOutcome Run() && {
    outcome_.status = PrepareFromSnapshot();
    if (outcome_.status.ok() && HasWrites()) {
      const auto start = std::chrono::steady_clock::now();
      outcome_.status = Commit();
      outcome_.transaction_time = std::chrono::steady_clock::now() - start;
    }
    return std::move(outcome_);
  }

 private:
  bool HasWrites() const {
    return outcome_.writes && !outcome_.writes->empty();
  }

  absl::Status PrepareFromSnapshot() {
    const std::string& name = pending_.world_name();
    world_ = worlds_.Find(name);
    if (world_ == nullptr)
      return worlds_.IsOpen(name) ? StaleWorldError(name) : absl::OkStatus();
    TERRANE_ASSIGN_OR_RETURN(const auto snapshot, worlds_.BeginSnapshot());
    TERRANE_ASSIGN_OR_RETURN(base_row_, snapshot->FindWorld(name));
    return Prepare(*snapshot);
  }

  bool MatchesOpenWorld(const store::Snapshot& snapshot) const {
    return base_row_ && base_row_->id == pending_.world_id() &&
           base_row_->id == world_->saved()->id() &&
           base_row_->definition_version == world_->definition_version() &&
           snapshot.server_epoch() == world_->saved()->server_epoch();
  }

  absl::Status Prepare(store::Snapshot& snapshot) {
    outcome_.writes.reset();
    if (!MatchesOpenWorld(snapshot)) return absl::OkStatus();
    WorldEditor editor(snapshot, world_, *base_row_, limit_,
                       WorldEditor::Mode::kHeavyEdits);
    TERRANE_RETURN_IF_ERROR(editor.Apply(pending_).status());
    cost_ = editor.cost();
    outcome_.writes = std::move(editor).Finish();
    return absl::OkStatus();
  }

  absl::Status Commit() {
    TERRANE_ASSIGN_OR_RETURN(const auto transaction,
                             worlds_.BeginTransaction());
    // A light edit gets here if another replica has locked its world for long.
    // If it did the same, the replicas would keep diverting each other's edits.
    const store::WorldId id = pending_.world_id();
    TERRANE_ASSIGN_OR_RETURN(const std::optional<store::WorldRow> row,
                             cost_ > WorldEditor::kMaxLightCost
                                 ? transaction->LockWorldForLong(id)
                                 : transaction->LockWorld(id));
    // After a conflict, prepare again under the lock, which cannot conflict.
    if (std::exchange(base_row_, row) != row || !MatchesOpenWorld(*transaction))
      TERRANE_RETURN_IF_ERROR(Prepare(*transaction));
    if (!HasWrites()) return absl::OkStatus();
    TERRANE_RETURN_IF_ERROR(outcome_.writes->WriteTo(*transaction));
    return transaction->Commit();
  }

  SavedWorldRegistry& worlds_;
  WorldSizeLimit& limit_;
  PendingEdit& pending_;
  WorldPtr world_;
  std::optional<store::WorldRow> base_row_;
  size_t cost_ = 0;
  HeavyEditOutcome outcome_;
};

}  // namespace

HeavyEditOutcome CommitHeavyEdit(SavedWorldRegistry& worlds,
                                 WorldSizeLimit& limit, PendingEdit& pending) {
  return HeavyEditCommitter(worlds, limit, pending).Run();
}

}  // namespace terrane
