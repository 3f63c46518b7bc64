#ifndef TERRANE_SERVER_SERVICE_WORLDS_SUBSCRIBER_REGISTRY_H_
#define TERRANE_SERVER_SERVICE_WORLDS_SUBSCRIBER_REGISTRY_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "server/base/mutex.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// A committed change to one chunk.
struct ChunkChange {
  Point chunk;
  uint64_t previous_revision = 0;
  uint64_t revision = 0;
  // A serialized v1::Patch. If empty, clients are sent the whole chunk.
  std::string patch;
};

using ChunkChangePtr = std::shared_ptr<const ChunkChange>;

// A stream that is notified of changes to its world. The methods are called on
// any thread, under the SubscriberRegistry's lock, and must not block.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  virtual void OnChunkChanged(const ChunkChangePtr& change) = 0;
  // Checks again that the call may access its world, and that the world has not
  // been replaced.
  virtual void Revalidate() = 0;
};

// A set of subscribers, and the subscription cells of each. Thread-safe.
class SubscriberRegistry {
 public:
  // A subscription cell is a square of 4x4 chunks.
  static Point GetCell(Point chunk) { return {chunk.x >> 2, chunk.y >> 2}; }

  // Notifies the subscribers of each change's cell. A chunk's changes must be
  // published in revision order, after reads return the new content.
  void Publish(std::vector<ChunkChange> changes);
  // Call this after a change that affects how the world resolves.
  void RevalidateAll();

  // Takes no lock, so it may be called under any other.
  size_t subscriber_count() const { return subscriber_count_; }

  // A subscriber must be unsubscribed and removed before it is destroyed.
  void Add(Subscriber& subscriber);
  void Remove(Subscriber& subscriber);
  void Subscribe(Subscriber& subscriber, std::span<const Point> cells);
  void Unsubscribe(Subscriber& subscriber, std::span<const Point> cells);

 private:
  std::atomic<size_t> subscriber_count_ = 0;
  Mutex mutex_;
  absl::flat_hash_set<Subscriber*> subscribers_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_map<Point, std::vector<Subscriber*>> subscribers_by_cell_
      ABSL_GUARDED_BY(mutex_);
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_SUBSCRIBER_REGISTRY_H_
