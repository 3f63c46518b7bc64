#include "server/service/worlds/subscriber_registry.h"

#include <utility>

namespace terrane {

void SubscriberRegistry::Publish(std::vector<ChunkChange> changes) {
  const MutexLock lock(mutex_);
  for (ChunkChange& change : changes) {
    const auto entry = subscribers_by_cell_.find(GetCell(change.chunk));
    if (entry == subscribers_by_cell_.end()) continue;
    const auto shared = std::make_shared<const ChunkChange>(std::move(change));
    for (Subscriber* subscriber : entry->second)
      subscriber->OnChunkChanged(shared);
  }
}

void SubscriberRegistry::RevalidateAll() {
  const MutexLock lock(mutex_);
  for (Subscriber* subscriber : subscribers_) subscriber->Revalidate();
}

void SubscriberRegistry::Add(Subscriber& subscriber) {
  const MutexLock lock(mutex_);
  subscribers_.insert(&subscriber);
  subscriber_count_ = subscribers_.size();
}

void SubscriberRegistry::Remove(Subscriber& subscriber) {
  const MutexLock lock(mutex_);
  subscribers_.erase(&subscriber);
  subscriber_count_ = subscribers_.size();
}

void SubscriberRegistry::Subscribe(Subscriber& subscriber,
                                   std::span<const Point> cells) {
  if (cells.empty()) return;
  const MutexLock lock(mutex_);
  for (const Point cell : cells)
    subscribers_by_cell_[cell].push_back(&subscriber);
}

void SubscriberRegistry::Unsubscribe(Subscriber& subscriber,
                                     std::span<const Point> cells) {
  if (cells.empty()) return;
  const MutexLock lock(mutex_);
  for (const Point cell : cells) {
    const auto entry = subscribers_by_cell_.find(cell);
    std::erase(entry->second, &subscriber);
    if (entry->second.empty()) subscribers_by_cell_.erase(entry);
  }
}

}  // namespace terrane
