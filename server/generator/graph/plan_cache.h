#ifndef TERRANE_SERVER_GENERATOR_GRAPH_PLAN_CACHE_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_PLAN_CACHE_H_

#include <cstddef>
#include <memory>

namespace terrane {

// A thread-safe cache of plans (see plan.h), which any number of worlds can
// share. It is opaque outside plan_ledger.cc.
class PlanCache;
struct CacheStats;

std::shared_ptr<PlanCache> MakePlanCache(size_t max_bytes);

// The caller must include server/base/cache_stats.h.
CacheStats GetCacheStats(PlanCache& cache);

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_PLAN_CACHE_H_
