#include "server/service/worlds/world_transactions.h"

#include <ctime>
#include <optional>

#include "common/status_macros.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/world_definition.h"

namespace terrane {
namespace {

using WorldChange =
    absl::FunctionRef<absl::Status(store::Transaction&, store::WorldRow&)>;

absl::Status CommitWorldChange(SavedWorldRegistry& worlds,
                               const std::string& name, WorldChange change) {
  return worlds.CommitEvenIfDiskIsFull([&](store::Transaction& transaction) {
    TERRANE_ASSIGN_OR_RETURN(std::optional<store::WorldRow> row,
                             transaction.FindWorld(name));
    if (row) {
      TERRANE_ASSIGN_OR_RETURN(row, transaction.LockWorld(row->id));
    }
    return row ? change(transaction, *row) : UnknownWorldError(name);
  });
}

absl::Status CommitAndSynchronize(SavedWorldRegistry& worlds,
                                  const std::string& name, WorldChange change) {
  TERRANE_RETURN_IF_ERROR(CheckWorldName(name));
  absl::Status status = CommitWorldChange(worlds, name, change);
  // Synchronize even after an error, because the commit may have succeeded.
  status.Update(worlds.Synchronize(name));
  return status;
}

absl::Status PutWorldAndDefinition(store::Transaction& transaction,
                                   const store::WorldRow& row,
                                   const stored::Definition& definition,
                                   v1::SavedWorld& message) {
  WriteSavedWorldProto(row, definition, message);
  TERRANE_RETURN_IF_ERROR(transaction.PutWorld(row));
  return transaction.PutDefinition(row.id, definition.SerializeAsString());
}

}  // namespace

absl::StatusOr<v1::SavedWorld> AddWorld(SavedWorldRegistry& worlds,
                                        const store::WorldRow& row,
                                        stored::Definition definition) {
  definition.set_create_time(std::time(nullptr));
  v1::SavedWorld added;
  TERRANE_ASSIGN_OR_RETURN(const auto transaction, worlds.BeginTransaction());
  TERRANE_RETURN_IF_ERROR(
      PutWorldAndDefinition(*transaction, row, definition, added));
  TERRANE_RETURN_IF_ERROR(transaction->Commit());
  TERRANE_RETURN_IF_ERROR(worlds.Synchronize(row.name));
  return added;
}

absl::StatusOr<v1::SavedWorld> ChangeDefinition(
    SavedWorldRegistry& worlds, const std::string& name,
    absl::FunctionRef<absl::Status(const store::WorldRow&, stored::Definition&)>
        change) {
  v1::SavedWorld changed;
  const auto update_definition = [&](store::Transaction& transaction,
                                     store::WorldRow& row) {
    TERRANE_ASSIGN_OR_RETURN(stored::Definition definition,
                             ReadDefinition(transaction, row.id));
    TERRANE_RETURN_IF_ERROR(change(row, definition));
    ++row.definition_version;
    return PutWorldAndDefinition(transaction, row, definition, changed);
  };
  TERRANE_RETURN_IF_ERROR(
      CommitAndSynchronize(worlds, name, update_definition));
  return changed;
}

absl::Status DropWorld(
    SavedWorldRegistry& worlds, const std::string& name,
    absl::FunctionRef<absl::Status(store::Snapshot&, const store::WorldRow&)>
        precondition) {
  return CommitAndSynchronize(
      worlds, name, [&](store::Transaction& transaction, store::WorldRow& row) {
        TERRANE_RETURN_IF_ERROR(precondition(transaction, row));
        return transaction.DropWorld(row.id);
      });
}

}  // namespace terrane
