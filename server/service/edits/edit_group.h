#ifndef TERRANE_SERVER_SERVICE_EDITS_EDIT_GROUP_H_
#define TERRANE_SERVER_SERVICE_EDITS_EDIT_GROUP_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "server/service/edits/pending_edit.h"
#include "server/service/edits/world_size_limit.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

// An edit in a group commit, and what became of it.
struct GroupMember {
  enum class State : uint8_t {
    kNotReached,  // The group used up its time or bytes first.
    kEvaluated,   // `edit->result` is set.
    // Unevaluated, because it is heavy, or because another replica's heavy edit
    // has locked its world.
    kHeavy,
  };

  PendingEditPtr edit;
  State state = State::kNotReached;
  size_t cost = 0;
  // Its own time, plus a share of the group's in proportion to `cost`.
  std::chrono::nanoseconds time = {};
};

using EditGroup = std::vector<GroupMember>;

// Applies a non-empty prefix of `group` in one transaction, and publishes it.
// After an error the outcome is unknown. For the StoreWriter thread only.
absl::Status CommitEditGroup(SavedWorldRegistry& worlds, WorldSizeLimit& limit,
                             EditGroup& group);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_EDIT_GROUP_H_
