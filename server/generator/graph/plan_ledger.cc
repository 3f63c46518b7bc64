#include "server/generator/graph/plan_ledger.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "server/base/cache.h"
#include "server/generator/graph/work_budget.h"

namespace terrane {

class PlanCache : public Cache<PlanKey, CachedPlan> {
 public:
  using Cache::Cache;

  // Unique for the life of the process, unlike the cache's address.
  uint64_t id() const { return id_; }

 private:
  static uint64_t NextId() {
    static std::atomic<uint64_t> last_id = 0;
    return ++last_id;
  }

  uint64_t id_ = NextId();
};

std::shared_ptr<PlanCache> MakePlanCache(size_t max_bytes) {
  return std::make_shared<PlanCache>(max_bytes);
}

CacheStats GetCacheStats(PlanCache& cache) { return cache.GetStats(); }

namespace {

constexpr int64_t kWorkPerPlanRead = 32;

// Restores a variable when the scope ends, also by an exception.
template <typename T>
class ScopedAssignment {
 public:
  ScopedAssignment(T& variable, T value)
      : variable_(variable), previous_(std::exchange(variable, value)) {}
  ScopedAssignment(const ScopedAssignment&) = delete;
  ~ScopedAssignment() { variable_ = previous_; }

 private:
  T& variable_;
  T previous_;
};

// An evaluation retains every plan that it reads. Charging for their size makes
// the work budget bound that memory too.
int64_t ComputeStorageWork(const CachedPlan& cached) {
  constexpr int64_t kWorkPerByte = 8;
  // Sizes are nominal, so that the result is equal on every platform.
  int64_t bytes = 512 + (40 * std::ssize(cached.plan.objects)) +
                  (32 * std::ssize(cached.dependencies));
  for (const Bitmap& mask : cached.plan.masks)
    bytes += 128 + (8 * MutableMask::GetWordCount(mask.rect()));
  for (const Polyline& line : cached.plan.lines)
    bytes += 64 + (4 * line.vertex_count());
  return kWorkPerByte * bytes;
}

}  // namespace

struct PlanLedger::Reader {
  std::vector<PlanId> dependencies;
  absl::flat_hash_set<PlanId> dependency_set;
  int64_t dependency_work = 0;  // The part of the meter's work that is theirs.
};

void PlanLedger::BeginEvaluation(PlanCache& cache, const WorldKey& world,
                                 WorkMeter& meter, int64_t global_plan_limit) {
  constexpr size_t kRetainedPlanBytes = size_t{256} << 10;
  if (cache_id_ != cache.id()) entries_.clear();
  if (bytes_added_ > kRetainedPlanBytes) EvictOldPlans();
  cache_ = &cache;
  cache_id_ = cache.id();
  world_ = world;
  meter_ = &meter;
  global_plan_limit_ = global_plan_limit;

  ++evaluation_;
}

// Keeps the plans of the previous evaluation, so that a global plan that is too
// large for the shared cache is not recomputed for every chunk. They include
// all of their dependencies, so no Entry pointer dangles.
void PlanLedger::EvictOldPlans() {
  absl::erase_if(entries_, [&](const auto& entry) {
    return entry.second.charged_evaluation != evaluation_;
  });
  bytes_added_ = 0;
}

const Plan& PlanLedger::Read(const PlanId& id, MakePlan make) {
  WorkMeter::Charge(kWorkPerPlanRead);
  const int64_t work_before = meter_->work();
  const bool is_in_root = id.is_global() && root_ != nullptr;
  const Entry& entry = (is_in_root ? *root_ : *this).Load(id, make);
  if (is_in_root && !std::ranges::contains(global_dependencies_, id))
    global_dependencies_.push_back(id);
  if (reader_ != nullptr) {
    reader_->dependency_work += meter_->work() - work_before;
    if (reader_->dependency_set.insert(id).second)
      reader_->dependencies.push_back(id);
  }
  return entry.cached->plan;
}

PlanLedger::Entry& PlanLedger::Load(const PlanId& id, MakePlan make) {
  bool was_made = false;
  const auto make_cached = [&] {
    was_made = true;
    return id.is_global() ? MakeGlobal(make) : Make(make);
  };
  const PlanKey key = {world_, id};
  const auto found = entries_.find(key);
  Entry* entry = found != entries_.end() ? &found->second : nullptr;
  if (entry == nullptr) {
    auto cached = cache_->GetOrLoad(key, make_cached);
    if (cached == nullptr) throw WorkInterrupted();
    entry = &Insert(id, std::move(cached));
  }
  // If a dependency was evicted, only making the plan again can recreate it.
  if (!was_made && !TryCharge(*entry)) make_cached();
  if (was_made) {
    // Make() has charged for the plan, but MakeGlobal() used another meter.
    if (id.is_global()) ChargeReused(entry->cached->work);
    entry->charged_evaluation = evaluation_;
  }
  return *entry;
}

std::shared_ptr<const CachedPlan> PlanLedger::Make(MakePlan make) {
  Reader reader;
  const ScopedAssignment scoped_reader(reader_, &reader);
  const int64_t work_before = meter_->work();
  auto cached = std::make_shared<CachedPlan>(make());
  cached->dependencies = std::move(reader.dependencies);
  meter_->ChargeReused(ComputeStorageWork(*cached));
  cached->work = meter_->work() - work_before - reader.dependency_work;
  return cached;
}

std::shared_ptr<const CachedPlan> PlanLedger::MakeGlobal(MakePlan make) {
  WorkMeter meter(global_plan_limit_);
  PlanLedger ledger;
  ledger.root_ = this;
  ledger.BeginEvaluation(*cache_, world_, meter, global_plan_limit_);
  Reader reader;
  const ScopedAssignment scoped_reader(reader_, &reader);
  const ScopedAssignment scoped_inner(inner_, &ledger);
  auto cached = std::make_shared<CachedPlan>(make());
  meter.ChargeReused(ComputeStorageWork(*cached));
  cached->work = CeilDiv(meter.work(), kGlobalPlanDiscount);
  cached->dependencies = std::move(ledger.global_dependencies_);
  return cached;
}

// Returns null if the plan is neither retained nor cached.
PlanLedger::Entry* PlanLedger::Find(const PlanId& id) {
  const PlanKey key = {world_, id};
  if (const auto found = entries_.find(key); found != entries_.end())
    return &found->second;
  auto cached = cache_->Find(key);
  return cached != nullptr ? &Insert(id, std::move(cached)) : nullptr;
}

PlanLedger::Entry& PlanLedger::Insert(
    const PlanId& id, std::shared_ptr<const CachedPlan> cached) {
  bytes_added_ += cached->bytes();
  return entries_.try_emplace({world_, id}, Entry{std::move(cached)})
      .first->second;
}

// Charges for `entry` and its dependencies, except those that the evaluation
// has been charged for. Returns false if a dependency is no longer cached.
bool PlanLedger::TryCharge(Entry& entry) {
  if (entry.charged_evaluation == evaluation_) return true;
  for (size_t i = 0; i < entry.cached->dependencies.size(); ++i) {
    if (!TryChargeDependency(entry, i)) return false;
  }
  ChargeReused(entry.cached->work);
  entry.charged_evaluation = evaluation_;
  return true;
}

bool PlanLedger::TryChargeDependency(Entry& entry, size_t index) {
  const PlanId& id = entry.cached->dependencies[index];
  PlanLedger& owner = id.is_global() && root_ != nullptr ? *root_ : *this;
  if (index == entry.dependencies.size()) {
    WorkMeter::CountUncharged(4 * kWorkPerPlanRead);
    Entry* dependency = owner.Find(id);
    if (dependency == nullptr) return false;
    entry.dependencies.push_back(dependency);
  }
  if (&owner != this && !std::ranges::contains(global_dependencies_, id))
    global_dependencies_.push_back(id);
  return owner.TryCharge(*entry.dependencies[index]);
}

void PlanLedger::ChargeReused(int64_t work) {
  WorkMeter::CountUncharged(kWorkPerPlanRead);
  meter_->ChargeReused(work);
}

}  // namespace terrane
