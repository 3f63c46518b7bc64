#ifndef TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_H_
#define TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_H_

#include <chrono>
#include <optional>

#include "absl/status/status.h"
#include "server/service/edits/pending_edit.h"
#include "server/service/edits/world_editor.h"
#include "server/service/edits/world_size_limit.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

struct HeavyEditOutcome {
  absl::Status status;  // Of the store. After an error, the outcome is unknown.
  // The committed writes, which may be empty. Null if the open world does not
  // match the store, in which case nothing was evaluated.
  std::optional<WorldWrites> writes;
  std::chrono::nanoseconds transaction_time = {};
};

// Applies and commits one edit, and sets `pending.result`. It runs beside the
// StoreWriter thread, and opens its transaction only once the chunks are
// encoded. The caller must publish the writes.
HeavyEditOutcome CommitHeavyEdit(SavedWorldRegistry& worlds,
                                 WorldSizeLimit& limit, PendingEdit& pending);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_H_
