#include "server/service/handlers/defer_with_world.h"

#include <utility>

#include "common/status_macros.h"

namespace terrane {

StreamOr DeferWithWorld(const AuthorizedResolver& resolver,
                        SchedulerSet& schedulers, const CallContextPtr& call,
                        Priority priority, v1::WorldRef ref,
                        absl::AnyInvocable<StreamOr(const WorldPtr&)> task) {
  Scheduler& scheduler = schedulers.SelectScheduler(!ref.name().empty());
  return scheduler.Defer(priority, call,
                         [&resolver, call, ref = std::move(ref),
                          task = std::move(task)]() mutable -> StreamOr {
                           TERRANE_ASSIGN_OR_RETURN(
                               const WorldPtr world,
                               resolver.Resolve(ref, *call));
                           return task(world);
                         });
}

}  // namespace terrane
