#ifndef TERRANE_SERVER_BASE_FAIR_QUEUE_H_
#define TERRANE_SERVER_BASE_FAIR_QUEUE_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <list>
#include <set>
#include <tuple>
#include <utility>

#include "absl/container/node_hash_map.h"
#include "server/base/account.h"

namespace terrane {

// Divides the share of one connection, in the ratio 8:4:1.
enum class Priority : uint8_t {
  kPlayer,  // For a Watch, or an edit.
  kCall,    // A short request; callers may send any number of them.
  kBulk,
};
inline constexpr size_t kPriorityCount = 3;

// A queue that divides time fairly among accounts, by hierarchical start-time
// fair queueing. Each node of the account tree has a virtual start time, which
// Charge() advances, and Pop() descends to the child with the earliest one.
// Items of one account and priority are in FIFO order. Not thread-safe.
template <typename Item>
class FairQueue {
 public:
  using Duration = std::chrono::nanoseconds;

  struct Entry {
    Account account;
    Priority priority;
    Item item;
  };

  // The queued items of one account and priority.
  struct Backlog {
    size_t size = 0;
    const Item* front = nullptr;
    // They get about one in this many units of time.
    double share_divisor = 1;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void Push(const Account& account, Priority priority, Item item) {
    Activate(account, priority).items.push_back(std::move(item));
  }

  void PushFront(const Account& account, Priority priority, Item item) {
    Activate(account, priority).items.push_front(std::move(item));
  }

  // The queue must not be empty. The caller must then Charge() the entry's
  // account, or Pop() will keep selecting it.
  Entry Pop() {
    Path path;
    Node* node = &root_;
    for (size_t level = 0; level < kLevelCount; ++level) {
      Node* const child = *node->active_children.begin();
      node->virtual_time = std::max(node->virtual_time, child->start_time);
      // Without this, a stream of new children could starve the old ones.
      if (std::exchange(child->is_new, false))
        node->virtual_time += kNewChildCost / std::ssize(node->active_children);
      path[level] = child->key;
      node = child;
    }
    Entry entry = {.priority = static_cast<Priority>(path.back()),
                   .item = std::move(node->items.front())};
    std::copy_n(path.begin(), Account::kDepth, entry.account.path.begin());
    node->items.pop_front();
    --size_;
    for (; node != &root_ && !node->is_active(); node = node->parent)
      node->parent->active_children.erase(node);
    return entry;
  }

  void Charge(const Account& account, Priority priority, Duration time) {
    constexpr std::array<int, kPriorityCount> kCostFactors = {1, 2, 8};
    Node* node = &root_;
    for (const uint64_t key : MakePath(account, priority)) {
      node = FindChild(node, key);
      if (node == nullptr) return;
      const Duration cost =
          node->level == Account::kDepth ? time * kCostFactors[key] : time;
      auto handle = node->parent->active_children.extract(node);
      if (!handle) LimitCredit(*node);
      node->start_time += cost;
      if (handle) node->parent->active_children.insert(std::move(handle));
    }
  }

  // Whether an item of another account or priority has an earlier start time.
  bool HasEarlierItem(const Account& account, Priority priority) {
    Node* node = &root_;
    for (const uint64_t key : MakePath(account, priority)) {
      if (node->active_children.empty()) return false;
      const Node* const first = *node->active_children.begin();
      node = FindChild(node, key);
      if (node == nullptr || first->start_time < node->start_time) return true;
    }
    return false;
  }

  Backlog GetBacklog(const Account& account, Priority priority) {
    Backlog backlog;
    Node* node = &root_;
    for (const uint64_t key : MakePath(account, priority)) {
      backlog.share_divisor *= node->active_children.size();
      node = FindChild(node, key);
      if (node == nullptr || !node->is_active()) return {};
    }
    backlog.size = node->items.size();
    backlog.front = &node->items.front();
    return backlog;
  }

 private:
  static constexpr size_t kLevelCount = Account::kDepth + 1;
  using Path = std::array<uint64_t, kLevelCount>;

  // How far a node that has been idle may start ahead of its busy siblings, by
  // level. It lets a light caller run several jobs without waiting for a turn
  // of each heavy one. It also bounds how long the heavy sibling's light
  // descendants wait, so it is small near the root.
  static constexpr std::array<std::chrono::milliseconds, kLevelCount> kCredit =
      {std::chrono::milliseconds(1), std::chrono::milliseconds(4),
       std::chrono::milliseconds(4), std::chrono::milliseconds(16),
       std::chrono::milliseconds(1)};
  static constexpr Duration kNewChildCost = std::chrono::milliseconds(1);
  static constexpr size_t kMinSweepNodeCount = 1024;

  struct Node;
  struct EarlierStart {
    bool operator()(const Node* a, const Node* b) const {
      return std::tie(a->start_time, a->sequence) <
             std::tie(b->start_time, b->sequence);
    }
  };
  struct Node {
    bool is_active() const {
      return !items.empty() || !active_children.empty();
    }

    Node* parent = nullptr;
    uint64_t key = 0;
    uint64_t sequence = 0;  // Unique. Orders equal start times by activation.
    Duration start_time = {};    // On the parent's virtual clock.
    Duration virtual_time = {};  // The clock of the children.
    uint8_t level = 0;
    bool is_new = true;
    bool recently_used = false;
    std::set<Node*, EarlierStart> active_children;
    std::list<Item> items;  // Only in a leaf.
  };

  static Path MakePath(const Account& account, Priority priority) {
    Path path;
    std::ranges::copy(account.path, path.begin());
    path.back() = std::to_underlying(priority);
    return path;
  }

  // `node` must not be among its parent's active children.
  static void LimitCredit(Node& node) {
    node.start_time = std::max<Duration>(
        node.start_time, node.parent->virtual_time - kCredit[node.level]);
  }

  Node* FindChild(Node* parent, uint64_t key) {
    const auto found = nodes_.find(std::pair(parent, key));
    return found == nodes_.end() ? nullptr : &found->second;
  }

  // Returns the leaf, to which the caller must add one item.
  Node& Activate(const Account& account, Priority priority) {
    if (nodes_.size() >= sweep_node_count_) SweepIdleNodes();
    ++size_;
    const Path path = MakePath(account, priority);
    Node* parent = &root_;
    for (size_t level = 0; level < kLevelCount; ++level) {
      const auto [found, inserted] =
          nodes_.try_emplace(std::pair(parent, path[level]));
      Node& node = found->second;
      if (inserted) {
        node.parent = parent;
        node.key = path[level];
        node.level = level;
        // Half the credit, so that many new nodes do not delay known ones.
        node.start_time = parent->virtual_time - (Duration(kCredit[level]) / 2);
      }
      node.recently_used = true;
      if (!node.is_active()) {
        LimitCredit(node);
        node.sequence = ++last_sequence_;
        parent->active_children.insert(&node);
      }
      parent = &node;
    }
    return *parent;
  }

  // Forgets the nodes that have had no item since the previous sweep. A node
  // that is kept has all of its ancestors kept.
  void SweepIdleNodes() {
    size_t active_count = 0;
    for (auto next = nodes_.begin(); next != nodes_.end();) {
      const auto current = next++;
      Node& node = current->second;
      active_count += node.is_active();
      if (!std::exchange(node.recently_used, node.is_active()))
        nodes_.erase(current);
    }
    sweep_node_count_ =
        nodes_.size() +
        std::max({kMinSweepNodeCount, active_count, nodes_.size() / 2});
  }

  Node root_;
  absl::node_hash_map<std::pair<Node*, uint64_t>, Node> nodes_;
  size_t size_ = 0;
  size_t sweep_node_count_ = kMinSweepNodeCount;
  uint64_t last_sequence_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_FAIR_QUEUE_H_
