#ifndef TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_REGISTRY_H_
#define TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_REGISTRY_H_

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/base/mutex.h"
#include "server/generator/graph/plan_cache.h"
#include "server/service/worlds/recipe_registry.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world.h"
#include "server/store/store.h"

namespace terrane {

// Returns INVALID_ARGUMENT unless `name` is a valid name for a saved world.
absl::Status CheckWorldName(const std::string& name);

// Owns the store and tracks its open worlds. A world stays open while any
// ResolvedWorld refers to it. If more worlds are in use than the limit allows,
// they take turns, so that no set of idle streams shuts out the others.
// Thread-safe.
class SavedWorldRegistry {
 public:
  // If `store` is null, every operation that needs it returns
  // FAILED_PRECONDITION.
  SavedWorldRegistry(std::unique_ptr<store::Store> store,
                     const RecipeRegistry& recipes,
                     std::shared_ptr<PlanCache> plans, size_t max_open_worlds);

  // Null unless other replicas also write to the store.
  store::Store* shared_store() const {
    return store_is_shared_ ? store_.get() : nullptr;
  }
  // `callback` receives the name of each world that is opened. It must be set
  // before the first Open().
  void SetOpenCallback(std::function<void(const std::string&)> callback) {
    open_callback_ = std::move(callback);
  }
  // `callback` receives the name of each world that must be closed while in
  // use, and must arrange for its Synchronize(). It must be set before the
  // first Open().
  void SetEvictionCallback(std::function<void(const std::string&)> callback) {
    eviction_callback_ = std::move(callback);
  }

  // Non-blocking:

  // Returns the world with its current definition, or null if it is not open or
  // is stale.
  WorldPtr Find(const std::string& name);
  bool IsOpen(const std::string& name);
  // The largest SavedWorld::stored_bytes() of the open worlds.
  uint64_t GetLargestStoredBytes();
  // Ends the streams of the worlds that have become stale.
  void EndStaleStreams();

  // Blocking, so not for a transport thread:

  absl::StatusOr<WorldPtr> Open(const std::string& name);
  absl::StatusOr<std::unique_ptr<store::Snapshot>> BeginSnapshot();
  absl::StatusOr<std::unique_ptr<store::Snapshot>> BeginLongSnapshot();
  absl::StatusOr<std::unique_ptr<store::Transaction>> BeginTransaction();
  // Runs `write` in a transaction and commits it. If the disk is full, does so
  // again with the store's reserved space.
  absl::Status CommitEvenIfDiskIsFull(
      absl::FunctionRef<absl::Status(store::Transaction&)> write);
  // Builds the world that `definition` describes, without its edits.
  absl::StatusOr<WorldPtr> BuildUneditedWorld(
      stored::Definition definition) const;

  // For the StoreWriter thread only:

  // Updates the open world `name` to match `snapshot`, and notifies its
  // subscribers. Returns the world, or null if it is not open afterward.
  absl::StatusOr<WorldPtr> Synchronize(const std::string& name,
                                       store::Snapshot& snapshot);
  absl::Status Synchronize(const std::string& name);
  // Returns the open worlds that need Synchronize(), using one store query.
  absl::StatusOr<std::vector<std::string>> FindOutdatedWorlds();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    WorldPtr world;  // Null while it is being opened.
    // `world` includes every commit before this time.
    Clock::time_point synchronized_at;
    bool streams_ended = false;  // Since `synchronized_at`.
    uint64_t last_use = 0;
    Clock::time_point opened_at;
    // The next Synchronize() closes it. It no longer counts toward the limit.
    bool evicted = false;
    // The store changed while the world was loading, so the load must restart.
    bool load_invalidated = false;
  };

  bool IsFresh(const Entry& entry) const;
  static void MarkSynchronized(Entry& entry, Clock::time_point time);
  // Loads the world whose placeholder entry this thread has inserted.
  // Sets `evicted_name` if it takes the slot of a world that is in use.
  absl::StatusOr<WorldPtr> LoadEntry(const std::string& name,
                                     std::string& evicted_name);
  absl::StatusOr<WorldPtr> LoadWorld(const std::string& name);
  absl::StatusOr<WorldPtr> LoadDefinition(
      store::Snapshot& snapshot, const store::WorldRow& row,
      std::shared_ptr<SavedWorld> saved) const;
  absl::StatusOr<WorldPtr> BuildWorld(ResolvedWorld::SavedState saved) const;
  // Returns whether another world may then be opened.
  bool EvictIdleWorlds(std::vector<WorldPtr>& evicted)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Marks one world as evicted, and returns its name.
  absl::StatusOr<std::string> EvictBusyWorld()
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::unique_ptr<store::Store> store_;
  const bool store_is_shared_;
  std::function<void(const std::string&)> open_callback_;
  std::function<void(const std::string&)> eviction_callback_;
  const RecipeRegistry& recipes_;
  const std::shared_ptr<PlanCache> plans_;
  const size_t max_open_worlds_;

  Mutex mutex_;
  std::condition_variable load_finished_;
  absl::flat_hash_map<std::string, Entry> entries_ ABSL_GUARDED_BY(mutex_);
  uint64_t use_counter_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_SAVED_WORLD_REGISTRY_H_
