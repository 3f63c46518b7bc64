#ifndef TERRANE_SERVER_GENERATOR_GRAPH_PLAN_LEDGER_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_PLAN_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/generator/graph/plan.h"
#include "server/generator/graph/plan_cache.h"
#include "server/generator/grid/work_meter.h"

namespace terrane {

// A plan and what it cost to make. All of it is a function of the PlanKey.
struct CachedPlan {
  size_t bytes() const {
    return plan.bytes() + sizeof(*this) - sizeof(plan) +
           (dependencies.capacity() * sizeof(PlanId));
  }

  Plan plan;
  int64_t work = 0;  // Excludes `dependencies`.
  // The distinct plans that were read to make it. A global plan lists only
  // global plans; the others are included in its `work`.
  std::vector<PlanId> dependencies;
};

// Provides one thread with plans, and charges an evaluation for each distinct
// plan that it reads, directly or through other plans. The total is the work of
// that evaluation with an empty cache, whatever the cache holds.
//
// It retains recently used plans, so that neighboring chunks read them without
// locking the shared cache.
class PlanLedger {
 public:
  using MakePlan = absl::FunctionRef<Plan()>;

  // Starts an evaluation that has been charged for no plan. Invalidates all
  // earlier results of GetPlan(). `meter` must be the thread's current one.
  void BeginEvaluation(PlanCache& cache, const WorldKey& world,
                       WorkMeter& meter, int64_t global_plan_limit);

  // Calls `make` unless the plan is cached. Throws as WorkMeter::Charge() does.
  const Plan& GetPlan(const PlanId& id, MakePlan make) {
    return (inner_ != nullptr ? *inner_ : *this).Read(id, make);
  }

  // Whether a `make` function is running.
  bool is_making_plan() const { return reader_ != nullptr; }

 private:
  struct Entry {
    std::shared_ptr<const CachedPlan> cached;
    // The entries of `cached->dependencies`, or of a prefix of them.
    std::vector<Entry*> dependencies;
    // The last evaluation that was charged for the plan and its dependencies.
    uint64_t charged_evaluation = 0;
  };
  // A plan that is being made.
  struct Reader;

  const Plan& Read(const PlanId& id, MakePlan make);
  Entry& Load(const PlanId& id, MakePlan make);
  std::shared_ptr<const CachedPlan> Make(MakePlan make);
  std::shared_ptr<const CachedPlan> MakeGlobal(MakePlan make);
  Entry* Find(const PlanId& id);
  Entry& Insert(const PlanId& id, std::shared_ptr<const CachedPlan> cached);
  bool TryCharge(Entry& entry);
  bool TryChargeDependency(Entry& entry, size_t index);
  void ChargeReused(int64_t work);
  void EvictOldPlans();

  PlanCache* cache_ = nullptr;
  uint64_t cache_id_ = 0;
  WorldKey world_;
  WorkMeter* meter_ = nullptr;
  int64_t global_plan_limit_ = 0;
  uint64_t evaluation_ = 0;
  absl::node_hash_map<PlanKey, Entry> entries_;
  size_t bytes_added_ = 0;  // Since the last EvictOldPlans().
  Reader* reader_ = nullptr;

  // A global plan is made with a ledger and a meter of its own. `root_` is set
  // in that ledger, and `inner_` in the thread's while it is in use.
  PlanLedger* root_ = nullptr;
  PlanLedger* inner_ = nullptr;
  std::vector<PlanId> global_dependencies_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_PLAN_LEDGER_H_
