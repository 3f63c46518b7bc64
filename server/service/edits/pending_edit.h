#ifndef TERRANE_SERVER_SERVICE_EDITS_PENDING_EDIT_H_
#define TERRANE_SERVER_SERVICE_EDITS_PENDING_EDIT_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/base/account.h"
#include "server/rpc/principal.h"
#include "server/rpc/quota.h"
#include "server/service/edits/validated_edit.h"
#include "server/service/scheduling/deferred_reply.h"
#include "server/service/worlds/chunk_reader.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world.h"
#include "server/store/store.h"

namespace terrane {

// An edit that is queued for the store.
struct PendingEdit {
  store::WorldId world_id() const { return world->saved()->id(); }
  const std::string& world_name() const { return world->saved()->name(); }
  const Principal& principal() const { return reply.call()->principal(); }
  const Account& account() const { return reply.call()->account(); }

  WorldPtr world;
  ValidatedEdit edit;
  std::string request_id;
  uint64_t request_hash = 0;
  // The generated content of its unedited chunks, so that the writer thread
  // need not generate them.
  std::vector<std::pair<Point, ChunkPtr>> generated_chunks;
  // The memory that it keeps alive, and the leases that cover it.
  size_t bytes = 0;
  Quota::Lease lease;
  Quota::Lease generated_chunks_lease;

  // A serialized EditResponse. Valid only if the commit succeeds.
  absl::StatusOr<std::string> result;
  DeferredReply reply;
};

using PendingEditPtr = std::unique_ptr<PendingEdit>;

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_PENDING_EDIT_H_
