#include "server/service/worlds/saved_world_registry.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "absl/strings/ascii.h"
#include "common/format.h"
#include "common/overload.h"
#include "common/status_macros.h"
#include "server/service/limits.h"
#include "server/service/worlds/saved_world.h"
#include "server/service/worlds/world_definition.h"

namespace terrane {
namespace {

// How far a world may lag behind a shared store and still be served.
constexpr std::chrono::seconds kMaxStaleness(6);

// How long a world that is in use is safe from eviction after it was opened.
constexpr std::chrono::seconds kMinOpenTime(5);

absl::Status NoStoreError() {
  return absl::FailedPreconditionError(
      "this server has no store; saved worlds need `terrane serve`");
}

// Whether anything else refers to the world, under any of its definitions. If
// not, only the registry can create a new reference.
bool IsInUse(const WorldPtr& world) {
  return world.use_count() > 1 || world->saved().use_count() > 1;
}

}  // namespace

absl::Status CheckWorldName(const std::string& name) {
  const auto is_allowed = [](char c) {
    return absl::ascii_islower(c) || absl::ascii_isdigit(c) || c == '_' ||
           c == '-';
  };
  if (!name.empty() && name.size() <= kMaxWorldNameBytes &&
      std::ranges::all_of(name, is_allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      Format(R"(a world's name must be 1 to {} of a-z, 0-9, "_" and "-")",
             kMaxWorldNameBytes));
}

SavedWorldRegistry::SavedWorldRegistry(std::unique_ptr<store::Store> store,
                                       const RecipeRegistry& recipes,
                                       std::shared_ptr<PlanCache> plans,
                                       size_t max_open_worlds)
    : store_(std::move(store)),
      store_is_shared_(store_ != nullptr && store_->is_shared()),
      recipes_(recipes),
      plans_(std::move(plans)),
      max_open_worlds_(max_open_worlds) {}

WorldPtr SavedWorldRegistry::Find(const std::string& name) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || !IsFresh(found->second)) return nullptr;
  found->second.last_use = ++use_counter_;
  return found->second.world;
}

bool SavedWorldRegistry::IsOpen(const std::string& name) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(name);
  return found != entries_.end() && found->second.world != nullptr;
}

uint64_t SavedWorldRegistry::GetLargestStoredBytes() {
  uint64_t largest = 0;
  const MutexLock lock(mutex_);
  for (const auto& [name, entry] : entries_) {
    if (entry.world != nullptr)
      largest = std::max(largest, entry.world->saved()->stored_bytes());
  }
  return largest;
}

void SavedWorldRegistry::EndStaleStreams() {
  std::vector<WorldPtr> stale;
  {
    const MutexLock lock(mutex_);
    for (auto& [name, entry] : entries_) {
      if (entry.world != nullptr && !IsFresh(entry) &&
          !std::exchange(entry.streams_ended, true)) {
        stale.push_back(entry.world);
      }
    }
  }
  for (const WorldPtr& world : stale)
    world->saved()->subscribers().RevalidateAll();
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::Open(const std::string& name) {
  if (WorldPtr world = Find(name)) return world;
  TERRANE_RETURN_IF_ERROR(CheckWorldName(name));
  {
    MutexLock lock(mutex_);
    while (!entries_.try_emplace(name).second) {
      if (const Entry& entry = entries_[name]; entry.world != nullptr) {
        if (!IsFresh(entry)) return StaleWorldError(name);
        return entry.world;
      }
      lock.Wait(load_finished_);
    }
  }
  std::string evicted_name;
  TERRANE_ASSIGN_OR_RETURN(WorldPtr world, LoadEntry(name, evicted_name));
  if (!evicted_name.empty()) eviction_callback_(evicted_name);
  if (open_callback_) open_callback_(name);
  return world;
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::LoadEntry(
    const std::string& name, std::string& evicted_name) {
  while (true) {
    const Clock::time_point start = Clock::now();
    absl::StatusOr<WorldPtr> world = LoadWorld(name);
    std::vector<WorldPtr> destroy_after_unlock;
    const MutexLock lock(mutex_);
    if (std::exchange(entries_[name].load_invalidated, false)) continue;
    load_finished_.notify_all();
    absl::Status status = world.status();
    if (status.ok() && !EvictIdleWorlds(destroy_after_unlock)) {
      const absl::StatusOr<std::string> evicted = EvictBusyWorld();
      status = evicted.status();
      evicted_name = evicted.value_or("");
    }
    if (!status.ok()) {
      entries_.erase(name);
      return status;
    }
    entries_[name] = {.world = *world,
                      .synchronized_at = start,
                      .last_use = ++use_counter_,
                      .opened_at = Clock::now()};
    return world;
  }
}

absl::StatusOr<std::unique_ptr<store::Snapshot>>
SavedWorldRegistry::BeginSnapshot() {
  if (store_ == nullptr) return NoStoreError();
  return store_->BeginSnapshot();
}

absl::StatusOr<std::unique_ptr<store::Snapshot>>
SavedWorldRegistry::BeginLongSnapshot() {
  if (store_ == nullptr) return NoStoreError();
  return store_->BeginLongSnapshot();
}

absl::Status SavedWorldRegistry::CommitEvenIfDiskIsFull(
    absl::FunctionRef<absl::Status(store::Transaction&)> write) {
  const auto commit =
      [&](absl::StatusOr<std::unique_ptr<store::Transaction>> begun) {
        TERRANE_ASSIGN_OR_RETURN(const auto transaction, std::move(begun));
        TERRANE_RETURN_IF_ERROR(write(*transaction));
        return transaction->Commit();
      };
  const absl::Status status = commit(BeginTransaction());
  return status == store::MakeDiskFullError()
             ? commit(store_->BeginReservedTransaction())
             : status;
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::BuildUneditedWorld(
    stored::Definition definition) const {
  return BuildWorld({.definition = std::make_shared<const stored::Definition>(
                         std::move(definition))});
}

absl::StatusOr<std::unique_ptr<store::Transaction>>
SavedWorldRegistry::BeginTransaction() {
  if (store_ == nullptr) return NoStoreError();
  return store_->BeginTransaction();
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::Synchronize(
    const std::string& name, store::Snapshot& snapshot) {
  WorldPtr current;
  bool evicted = false;
  {
    const MutexLock lock(mutex_);
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    current = found->second.world;
    evicted = found->second.evicted;
    found->second.load_invalidated = current == nullptr;
  }
  if (current == nullptr) return nullptr;
  SavedWorld& saved = *current->saved();
  TERRANE_ASSIGN_OR_RETURN(const std::optional<store::WorldRow> row,
                           snapshot.FindWorld(name));
  const bool deleted = !row || row->id != saved.id();
  if (deleted || evicted || saved.MayBeAheadOf(snapshot, *row) ||
      row->definition_version < current->definition_version()) {
    if (!deleted) saved.MarkSuperseded();
    {
      const MutexLock lock(mutex_);
      entries_.erase(name);
    }
    saved.subscribers().RevalidateAll();
    return nullptr;
  }
  // Apply the definition before publishing edits, so that they do not reach a
  // stream with a revoked token or an outdated recipe.
  if (row->definition_version > current->definition_version()) {
    TERRANE_ASSIGN_OR_RETURN(current,
                             LoadDefinition(snapshot, *row, current->saved()));
    {
      const MutexLock lock(mutex_);
      entries_[name].world = current;
    }
    saved.subscribers().RevalidateAll();
  }
  TERRANE_RETURN_IF_ERROR(saved.PublishMissedChanges(snapshot, *row));
  return current;
}

absl::Status SavedWorldRegistry::Synchronize(const std::string& name) {
  const Clock::time_point start = Clock::now();
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(const WorldPtr world, Synchronize(name, *snapshot));
  const MutexLock lock(mutex_);
  if (world != nullptr) MarkSynchronized(entries_[name], start);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>>
SavedWorldRegistry::FindOutdatedWorlds() {
  const Clock::time_point start = Clock::now();
  std::vector<std::string> names;
  {
    const MutexLock lock(mutex_);
    for (const auto& [name, entry] : entries_) {
      if (entry.world != nullptr) names.push_back(name);
    }
  }
  if (names.empty()) return names;
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(const std::vector<store::WorldRow> rows,
                           snapshot->FindWorlds(names));
  std::set<std::string> outdated(names.begin(), names.end());
  const MutexLock lock(mutex_);
  for (const store::WorldRow& row : rows) {
    const auto found = entries_.find(row.name);
    if (found == entries_.end() || found->second.world == nullptr) continue;
    const ResolvedWorld& world = *found->second.world;
    if (!found->second.evicted && row.id == world.saved()->id() &&
        row.definition_version == world.definition_version() &&
        row.revision == world.saved()->revision() &&
        !world.saved()->MayBeAheadOf(*snapshot, row)) {
      MarkSynchronized(found->second, start);
      outdated.erase(row.name);
    }
  }
  return std::vector(outdated.begin(), outdated.end());
}

bool SavedWorldRegistry::IsFresh(const Entry& entry) const {
  return !store_is_shared_ ||
         Clock::now() < entry.synchronized_at + kMaxStaleness;
}

void SavedWorldRegistry::MarkSynchronized(Entry& entry,
                                          Clock::time_point time) {
  entry.synchronized_at = time;
  entry.streams_ended = false;
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::LoadWorld(
    const std::string& name) {
  TERRANE_ASSIGN_OR_RETURN(const auto snapshot, BeginSnapshot());
  TERRANE_ASSIGN_OR_RETURN(const std::optional<store::WorldRow> row,
                           snapshot->FindWorld(name));
  if (!row) return UnknownWorldError(name);
  TERRANE_ASSIGN_OR_RETURN(std::shared_ptr<SavedWorld> saved,
                           SavedWorld::Open(*store_, *snapshot, *row));
  return LoadDefinition(*snapshot, *row, std::move(saved));
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::LoadDefinition(
    store::Snapshot& snapshot, const store::WorldRow& row,
    std::shared_ptr<SavedWorld> saved) const {
  TERRANE_ASSIGN_OR_RETURN(stored::Definition definition,
                           ReadDefinition(snapshot, row.id));
  return BuildWorld({.world = std::move(saved),
                     .definition = std::make_shared<const stored::Definition>(
                         std::move(definition)),
                     .definition_version = row.definition_version});
}

absl::StatusOr<WorldPtr> SavedWorldRegistry::BuildWorld(
    ResolvedWorld::SavedState saved) const {
  const stored::Definition& definition = *saved.definition;
  TERRANE_ASSIGN_OR_RETURN(WorldSpec spec, MakeWorldSpec(definition, recipes_));
  TERRANE_ASSIGN_OR_RETURN(
      World world, spec.recipe->MakeWorld(spec.seed, spec.settings, plans_));
  return std::make_shared<const ResolvedWorld>(
      std::move(world), std::move(spec), definition.seed_text(),
      definition.ByteSizeLong(), std::move(saved));
}

bool SavedWorldRegistry::EvictIdleWorlds(std::vector<WorldPtr>& evicted) {
  size_t open_count = 0;
  size_t idle_bytes = 0;
  std::map<uint64_t, std::pair<const std::string*, size_t>> idle_by_last_use;
  for (const auto& [name, entry] : entries_) {
    if (entry.world == nullptr || entry.evicted) continue;
    ++open_count;
    if (IsInUse(entry.world)) continue;
    const size_t bytes = entry.world->bytes() + entry.world->saved()->bytes();
    idle_by_last_use[entry.last_use] = {&name, bytes};
    idle_bytes += bytes;
  }
  for (const auto& [last_use, idle] : idle_by_last_use) {
    if (open_count < max_open_worlds_ && idle_bytes <= kMaxIdleWorldBytes)
      break;
    evicted.push_back(entries_.extract(*idle.first).mapped().world);
    --open_count;
    idle_bytes -= idle.second;
  }
  return open_count < max_open_worlds_;
}

// Selects the world with the fewest streams, and then the one open longest.
absl::StatusOr<std::string> SavedWorldRegistry::EvictBusyWorld() {
  const Clock::time_point cutoff = Clock::now() - kMinOpenTime;
  std::optional<std::tuple<size_t, Clock::time_point, std::string>> selected;
  for (const auto& [name, entry] : entries_) {
    if (entry.world == nullptr || entry.evicted || entry.opened_at > cutoff)
      continue;
    std::tuple candidate(entry.world->saved()->subscribers().subscriber_count(),
                         entry.opened_at, name);
    if (!selected || candidate < *selected) selected = std::move(candidate);
  }
  if (!selected) {
    return OverloadedError(
        Format("the server is at its limit of {} saved worlds in use; raise "
               "--max-open-worlds to allow more",
               max_open_worlds_));
  }
  const std::string& name = std::get<std::string>(*selected);
  entries_[name].evicted = true;
  return name;
}

}  // namespace terrane
