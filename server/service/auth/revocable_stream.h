#ifndef TERRANE_SERVER_SERVICE_AUTH_REVOCABLE_STREAM_H_
#define TERRANE_SERVER_SERVICE_AUTH_REVOCABLE_STREAM_H_

#include <memory>

#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world_registry.h"

namespace terrane {

// Wraps `stream` so that it ends when the saved world `world` is deleted or
// stale, or when the token of `call` expires or is revoked.
std::unique_ptr<Stream> AddRevocationCheck(SavedWorldRegistry& saved_worlds,
                                           const CallContextPtr& call,
                                           WorldPtr world,
                                           std::unique_ptr<Stream> stream);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_REVOCABLE_STREAM_H_
