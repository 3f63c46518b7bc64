#ifndef TERRANE_SERVER_STORE_STORE_H_
#define TERRANE_SERVER_STORE_STORE_H_

#include <chrono>
#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

// The storage interface for saved worlds. Definitions, chunk contents and
// replies are opaque bytes at this layer.
//
// Corruption is DATA_LOSS, a full disk is RESOURCE_EXHAUSTED, and a transient
// failure is UNAVAILABLE.
namespace terrane::store {

// Random, and never reused.
using WorldId = uint64_t;
using Time = std::chrono::system_clock::time_point;

// A value, nullopt if it is absent, or an error.
template <typename T>
using LookupResult = absl::StatusOr<std::optional<T>>;

struct WorldRow {
  WorldId id = 0;
  // Empty for a staging world, which a restore is still filling. Staging worlds
  // are not listed, and the store drops abandoned ones.
  std::string name;
  uint64_t definition_version = 0;  // Incremented by each new definition.
  uint64_t revision = 0;            // Incremented by each edit.
  uint64_t stored_bytes = 0;
  // The sum of ComputePositionChecksum() over the stored chunks, which detects
  // a missing row.
  uint64_t positions_sum = 0;

  friend bool operator==(const WorldRow&, const WorldRow&) = default;
};

// In chunk coordinates.
struct ChunkPosition {
  int32_t x = 0;
  int32_t y = 0;

  friend auto operator<=>(const ChunkPosition&, const ChunkPosition&) = default;

  template <typename H>
  friend H AbslHashValue(H state, const ChunkPosition& position) {
    return H::combine(std::move(state), position.x, position.y);
  }
};

struct ChunkRow {
  ChunkPosition position;
  uint64_t revision = 0;  // The world's revision at the chunk's last edit.
  std::string content;

  friend bool operator==(const ChunkRow&, const ChunkRow&) = default;
};

struct RequestKey {
  WorldId world = 0;
  std::string_view token_id;
  std::string_view request_id;
};

// The stored result of a request, returned again when the request is retried.
struct IdempotencyRecord {
  uint64_t request_hash = 0;
  std::string reply;

  friend bool operator==(const IdempotencyRecord&,
                         const IdempotencyRecord&) = default;
};

// The key of a running total of the size of idempotency records.
struct RecordOwner {
  // The `token_id` of a world's total. No token has this id.
  static constexpr std::string_view kAllTokens = "*";

  WorldId world = 0;
  std::string_view token_id;
};

// The progress of one pass of garbage collection, across transactions.
struct GarbageCursor {
  // Makes the pass continue after the rows whose deletion has just failed.
  // Returns false if it cannot.
  bool SkipFailedRows();

  bool records_done = false;     // The expired idempotency records.
  std::optional<WorldId> world;  // The dropped world being deleted.
  std::set<WorldId> skipped_worlds;
};

// The rows that a transaction is going to lock and read.
struct AccessSet {
  std::vector<WorldId> worlds;  // Sorted by id.
  std::vector<std::pair<WorldId, ChunkPosition>> chunks;
  std::vector<RequestKey> requests;
  std::vector<RecordOwner> record_owners;
};

// Errors common to all stores.
absl::Status MakeDuplicateNameError(std::string_view name);
absl::Status MakeCorruptChunkError(ChunkPosition position);
absl::Status MakeMissingChunksError(std::string_view name);
absl::Status MakeDiskFullError();
absl::Status CheckSchemaVersionSupported(uint64_t schema_version,
                                         uint64_t known_version);

// A consistent view of the store as of the snapshot's first read. Not
// thread-safe.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  // Changes when a shared database restarts or fails over, which may lose
  // commits.
  virtual uint64_t server_epoch() const { return 0; }

  virtual LookupResult<WorldRow> FindWorld(std::string_view name) = 0;
  // Returns the worlds that exist, in any order.
  virtual absl::StatusOr<std::vector<WorldRow>> FindWorlds(
      std::span<const std::string> names);
  // Returns up to `limit` worlds whose names sort after `after`, in name order.
  virtual absl::StatusOr<std::vector<WorldRow>> ListWorlds(
      std::string_view after, int limit) = 0;
  virtual absl::StatusOr<std::string> ReadDefinition(WorldId world) = 0;

  virtual LookupResult<ChunkRow> ReadChunk(WorldId world,
                                           ChunkPosition position) = 0;
  // Returns the stored chunk that follows `after` in order of position, or the
  // first if `after` is nullopt.
  virtual LookupResult<ChunkRow> ReadNextChunk(
      WorldId world, std::optional<ChunkPosition> after) = 0;
  // Visits the position of every stored chunk, without reading its content.
  virtual absl::Status ListChunks(
      WorldId world, absl::FunctionRef<void(ChunkPosition)> visit) = 0;
  // Visits the chunks that changed after `revision`, in order of revision.
  virtual absl::Status ListChanges(
      WorldId world, uint64_t revision,
      absl::FunctionRef<void(ChunkPosition, uint64_t revision)> visit) = 0;

  // A record is retained for at least 24 hours.
  virtual LookupResult<IdempotencyRecord> FindIdempotencyRecord(
      const RequestKey& key, Time now) = 0;
  // Returns the sum of the AddRecordBytes() calls for `owner` that are as
  // recent as the retained records.
  virtual absl::StatusOr<uint64_t> GetRecordBytes(const RecordOwner& owner,
                                                  Time now) = 0;
};

// An atomic set of changes. Reads observe the transaction's own writes, and all
// commits to the worlds that it has locked. After any error other than a read's
// DATA_LOSS, the only valid operation is destruction.
class Transaction : public Snapshot {
 public:
  // Locks `world` exclusively until the transaction ends. Lock a world before
  // writing to it, and lock multiple worlds in order of id.
  virtual LookupResult<WorldRow> LockWorld(WorldId world) = 0;
  // Like LockWorld(), for a transaction that will take long.
  virtual LookupResult<WorldRow> LockWorldForLong(WorldId world) {
    return LockWorld(world);
  }
  // Whether LockAndPrefetch() has skipped `world`, because another transaction
  // has called LockWorldForLong() for it.
  virtual bool IsLockedForLong(WorldId /*world*/) const { return false; }
  // An optimization hint: lets a remote store take the locks and read the rows
  // of `access_set` in one round trip. The caller must not then use a world
  // that IsLockedForLong(). It changes no other result.
  virtual absl::Status LockAndPrefetch(const AccessSet& /*access_set*/,
                                       Time /*now*/) {
    return absl::OkStatus();
  }

  // Inserts or replaces the row. Returns ALREADY_EXISTS if another world has
  // the same name.
  virtual absl::Status PutWorld(const WorldRow& world) = 0;
  virtual absl::Status PutDefinition(WorldId world,
                                     std::string_view definition) = 0;
  virtual absl::Status PutChunk(WorldId world, const ChunkRow& chunk) = 0;
  // Frees the world's name immediately. CollectGarbage() deletes its chunks.
  virtual absl::Status DropWorld(WorldId world) = 0;

  virtual absl::Status PutIdempotencyRecord(const RequestKey& key,
                                            const IdempotencyRecord& record,
                                            Time now) = 0;
  virtual absl::Status AddRecordBytes(const RecordOwner& owner, uint64_t bytes,
                                      Time now) = 0;

  // Deletes one batch, a few milliseconds of work, of expired idempotency
  // records and of dropped worlds' rows. Returns true if more may remain.
  virtual absl::StatusOr<bool> CollectGarbage(Time now,
                                              GarbageCursor& cursor) = 0;

  // OK means that the changes are durable. After an error the outcome is
  // unknown, and only a new read can determine it.
  virtual absl::Status Commit() = 0;
};

// A Store must outlive its snapshots and transactions.
class Store {
 public:
  // Called with the name of a world that may have changed, or with "" if any
  // world may have changed.
  using Listener = std::function<void(const std::string& name)>;

  virtual ~Store() = default;

  // Thread-safe. Never waits for a transaction.
  virtual absl::StatusOr<std::unique_ptr<Snapshot>> BeginSnapshot() = 0;
  // For a snapshot that stays open while a client reads it. Returns UNAVAILABLE
  // if that would leave too few connections for other snapshots.
  virtual absl::StatusOr<std::unique_ptr<Snapshot>> BeginLongSnapshot() {
    return BeginSnapshot();
  }
  // Thread-safe. May wait for another thread's transaction to end.
  virtual absl::StatusOr<std::unique_ptr<Transaction>> BeginTransaction() = 0;
  // Like BeginTransaction(), but may use the disk space that the store reserves
  // for deletions and revocations. For a retry after RESOURCE_EXHAUSTED.
  virtual absl::StatusOr<std::unique_ptr<Transaction>>
  BeginReservedTransaction() {
    return BeginTransaction();
  }

  // Whether the store is remote, and other replicas also write to it.
  virtual bool is_shared() const { return false; }
  // False while the database is unreachable, during which BeginSnapshot() and
  // BeginTransaction() fail immediately.
  virtual bool is_reachable() const { return true; }
  // False until is_reachable() has been true once.
  virtual bool has_connected() const { return true; }
  // Replaces the listener, which is notified of other replicas' commits on a
  // best-effort basis, on an internal thread. It must not block, and may be
  // null.
  virtual void SetListener(const Listener& /*listener*/) {}
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_STORE_H_
