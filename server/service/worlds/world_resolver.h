#ifndef TERRANE_SERVER_SERVICE_WORLDS_WORLD_RESOLVER_H_
#define TERRANE_SERVER_SERVICE_WORLDS_WORLD_RESOLVER_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "server/base/cache.h"
#include "server/generator/graph/plan_cache.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "terrane/v1/world.pb.h"

namespace terrane {

// Resolves a WorldRef to a saved world or to a cached unsaved world. It does no
// authorization; handlers use it through AuthorizedResolver. Thread-safe.
class WorldResolver {
 public:
  WorldResolver(const RecipeRegistry& recipes, SavedWorldRegistry& saved_worlds,
                size_t cache_bytes, std::shared_ptr<PlanCache> plans);

  // Never blocks. Returns null if the world is not in memory.
  absl::StatusOr<WorldPtr> Find(const v1::WorldRef& ref);

  // May compile a recipe or read the store, so it must run on a worker.
  absl::StatusOr<WorldPtr> Resolve(const v1::WorldRef& ref);

  CacheStats GetCacheStats() { return unsaved_worlds_.GetStats(); }

 private:
  absl::StatusOr<WorldPtr> ResolveUnsaved(const v1::WorldRef& ref);
  absl::StatusOr<WorldPtr> BuildWorld(const v1::WorldRef& ref) const;
  absl::StatusOr<WorldPtr> BuildFromPrototype(const v1::WorldRef& ref);

  const RecipeRegistry& recipes_;
  SavedWorldRegistry& saved_worlds_;
  Cache<std::string, ResolvedWorld> unsaved_worlds_;
  std::shared_ptr<PlanCache> plans_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_WORLD_RESOLVER_H_
