#ifndef TERRANE_SERVER_SERVICE_WORLDS_WORLD_TRANSACTIONS_H_
#define TERRANE_SERVER_SERVICE_WORLDS_WORLD_TRANSACTIONS_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/store/store.h"
#include "stored.pb.h"
#include "terrane/v1/saved_world_messages.pb.h"

// Transactions on whole worlds, for the StoreWriter thread only. When one
// returns OK, the change is durable, the resolver reflects it, and subscribers
// have been notified.
namespace terrane {

// Saves a world as `row.name`, with the current time as its creation time.
// `row` is new, or is the staging world of a restore.
absl::StatusOr<v1::SavedWorld> AddWorld(SavedWorldRegistry& worlds,
                                        const store::WorldRow& row,
                                        stored::Definition definition);

// Applies `change` to the stored definition, under the world's lock. If
// `change` fails, the world is unchanged. On a full disk it runs twice.
absl::StatusOr<v1::SavedWorld> ChangeDefinition(
    SavedWorldRegistry& worlds, const std::string& name,
    absl::FunctionRef<absl::Status(const store::WorldRow&, stored::Definition&)>
        change);

// Deletes the world if `precondition`, which runs under the world's lock,
// returns OK.
absl::Status DropWorld(
    SavedWorldRegistry& worlds, const std::string& name,
    absl::FunctionRef<absl::Status(store::Snapshot&, const store::WorldRow&)>
        precondition);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_WORLD_TRANSACTIONS_H_
