#ifndef TERRANE_SERVER_SERVICE_HANDLERS_DEFER_WITH_WORLD_H_
#define TERRANE_SERVER_SERVICE_HANDLERS_DEFER_WITH_WORLD_H_

#include "absl/functional/any_invocable.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/auth/authorized_resolver.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/resolved_world.h"
#include "terrane/v1/world.pb.h"

namespace terrane {

// Resolves `ref` on a worker, and runs `task` there with the world. Like a
// Scheduler::Task, `task` is run again if it is interrupted.
StreamOr DeferWithWorld(const AuthorizedResolver& resolver,
                        SchedulerSet& schedulers, const CallContextPtr& call,
                        Priority priority, v1::WorldRef ref,
                        absl::AnyInvocable<StreamOr(const WorldPtr&)> task);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_HANDLERS_DEFER_WITH_WORLD_H_
