#include "server/rpc/quota.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "common/format.h"
#include "common/overload.h"
#include "server/base/mutex.h"

namespace terrane {

struct Quota::Holding {
  Ledger& ledger;
  const std::weak_ptr<Requester> holder;
  const Account account;
  int64_t amount;  // 0 once evicted.
  // Its index in `Ledger::unindexed_`, or kIndexed.
  size_t position = 0;

  static constexpr size_t kIndexed = SIZE_MAX;
};

// The holdings of a quota. They are added to the tree of accounts only when the
// quota is full, so that acquiring is cheap otherwise.
class Quota::Ledger {
 public:
  explicit Ledger(const Options& quota_options) : options(quota_options) {}

  // Evicts until `amount` fits, and then adds `holding`, if any.
  bool Admit(const Account& account, int64_t amount, Holding* holding) {
    std::vector<std::weak_ptr<Requester>> evicted;
    bool fits = true;
    {
      const MutexLock lock(mutex_);
      while (fits && used + amount > options.limit) {
        Holding* const victim = SelectVictim(account, amount);
        fits = victim != nullptr;
        if (!fits) break;
        evicted.push_back(victim->holder);
        RemoveLocked(*victim);
      }
      if (fits && holding != nullptr) AddLocked(*holding, amount);
    }
    for (const std::weak_ptr<Requester>& victim : evicted) {
      ++rejection_count;
      if (const RequesterPtr holder = victim.lock()) {
        holder->Evict(OverloadedError(Format(
            "{}, and this caller held more than its share", FormatLimit())));
      }
    }
    return fits;
  }

  void Add(Holding& holding, int64_t amount) {
    const MutexLock lock(mutex_);
    AddLocked(holding, amount);
  }

  void Remove(Holding& holding) {
    const MutexLock lock(mutex_);
    RemoveLocked(holding);
  }

  std::string FormatLimit() const {
    return Format("the server is at its limit of {} {}", options.limit,
                  options.unit);
  }

  const Options options;
  std::atomic<int64_t> used = 0;  // Written under `mutex_`.
  std::atomic<uint64_t> rejection_count = 0;

 private:
  // Each tenant may evict for this fraction of the limit even from clients that
  // hold no more than its own.
  static constexpr int64_t kGuaranteedShareDivisor = 16;

  // A node of the account tree. Holdings are the level below connections.
  struct Node {
    const Node* GetLargestChild() const { return children.rbegin()->second; }

    int64_t used = 0;
    std::set<std::pair<int64_t, const Node*>> children;  // By `used`.
    Holding* holding = nullptr;                          // Only in a leaf.
  };
  using NodePath = std::array<const Node*, Account::kDepth + 1>;

  void AddLocked(Holding& holding, int64_t amount)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (amount == 0) return;
    holding.amount = amount;
    holding.position = unindexed_.size();
    unindexed_.push_back(&holding);
    used += amount;
  }

  void RemoveLocked(Holding& holding) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const int64_t amount = std::exchange(holding.amount, 0);
    if (amount == 0) return;
    used -= amount;
    if (holding.position == Holding::kIndexed) {
      UpdateTree(holding, root_, 0, -amount);
      return;
    }
    unindexed_.back()->position = holding.position;
    unindexed_[holding.position] = unindexed_.back();
    unindexed_.pop_back();
  }

  // Adds `change` to the nodes below `parent` on the path to `holding`.
  void UpdateTree(Holding& holding, Node& parent, size_t level, int64_t change)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const bool is_leaf = level == Account::kDepth;
    const std::pair<const Node*, uint64_t> key = {
        &parent, is_leaf ? reinterpret_cast<uintptr_t>(&holding)
                         : holding.account.path[level]};
    Node& node = nodes_[key];
    if (is_leaf) {
      node.holding = &holding;
    } else {
      UpdateTree(holding, node, level + 1, change);
    }
    parent.children.erase({node.used, &node});
    node.used += change;
    if (node.used > 0) {
      parent.children.emplace(node.used, &node);
    } else {
      nodes_.erase(key);
    }
  }

  // Returns the largest holding of the largest sibling of a node on the path of
  // `account`, at the highest level where that sibling would still hold more.
  Holding* SelectVictim(const Account& account, int64_t amount)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (Holding* holding : std::exchange(unindexed_, {})) {
      holding->position = Holding::kIndexed;
      UpdateTree(*holding, root_, 0, holding->amount);
    }
    // own[level] is the node at `level`, and requested[level] its new total.
    NodePath own = {};
    std::array<int64_t, Account::kDepth> requested = {};
    const Node* node = &root_;
    for (size_t level = 0; level < Account::kDepth; ++level) {
      const auto found = nodes_.find(std::pair(node, account.path[level]));
      node = own[level] = found == nodes_.end() ? nullptr : &found->second;
      requested[level] = amount + (node == nullptr ? 0 : node->used);
    }

    const Node* parent = &root_;
    for (size_t level = 0; level < Account::kDepth && parent != nullptr;
         parent = own[level++]) {
      NodePath largest = own;
      largest[level] = parent->GetLargestChild();
      if (largest[level]->used <= requested[level]) continue;
      for (size_t below = level + 1; below < largest.size(); ++below)
        largest[below] = largest[below - 1]->GetLargestChild();
      // One heavy client must not displace half of a crowd of light ones just
      // because it is in another class or tenant.
      if (level >= Account::kClientLevel ||
          largest[Account::kClientLevel]->used >
              requested[Account::kClientLevel] ||
          requested[Account::kTenantLevel] <=
              std::max(amount, options.limit / kGuaranteedShareDivisor))
        return largest.back()->holding;
    }
    return nullptr;
  }

  Mutex mutex_;
  std::vector<Holding*> unindexed_ ABSL_GUARDED_BY(mutex_);
  Node root_ ABSL_GUARDED_BY(mutex_);
  absl::node_hash_map<std::pair<const Node*, uint64_t>, Node> nodes_
      ABSL_GUARDED_BY(mutex_);
};

void Quota::Releaser::operator()(Holding* holding) const {
  const std::unique_ptr<Holding> owned(holding);
  owned->ledger.Remove(*owned);
}

Quota::Quota(const Options& options)
    : ledger_(std::make_unique<Ledger>(options)) {}

Quota::~Quota() = default;

absl::StatusOr<Quota::Lease> Quota::Acquire(const RequesterPtr& holder,
                                            int64_t amount) {
  const Options& options = ledger_->options;
  if (amount > options.limit) {
    RecordRejection();
    return absl::ResourceExhaustedError(
        Format("the call needs {} {}; the server's limit is {}", amount,
               options.unit, options.limit));
  }
  Lease lease(
      new Holding{*ledger_, holder, holder ? holder->account() : Account(), 0});
  if (amount == 0 || ledger_->Admit(lease->account, amount, lease.get()))
    return lease;
  RecordRejection();
  return OverloadedError(ledger_->FormatLimit());
}

absl::StatusOr<Quota::Lease> Quota::Acquire(int64_t amount) {
  return Acquire(nullptr, amount);
}

Quota::Lease Quota::ForceAcquire(const RequesterPtr& holder, int64_t amount) {
  Lease lease(new Holding{*ledger_, holder, holder->account(), 0});
  ledger_->Add(*lease, amount);
  return lease;
}

bool Quota::TryMakeCapacity(const Account& account, int64_t amount) {
  return ledger_->used + amount <= ledger_->options.limit ||
         ledger_->Admit(account, amount, nullptr);
}

void Quota::RecordRejection() { ++ledger_->rejection_count; }

Quota::Usage Quota::GetUsage() const {
  return {ledger_->options.metric_label, ledger_->used, ledger_->options.limit,
          ledger_->rejection_count};
}

}  // namespace terrane
