#include "server/base/fair_queue.h"

#include <chrono>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "server/base/account.h"

namespace terrane {
namespace {

using namespace std::chrono_literals;

struct Work {
  char name;
  std::chrono::microseconds cost;
};
using WorkQueue = FairQueue<Work>;

// Serves one item, and queues it again if `repeat`.
Work ServeItem(WorkQueue& queue, bool repeat) {
  const auto [account, priority, work] = queue.Pop();
  queue.Charge(account, priority, work.cost);
  if (repeat) queue.Push(account, priority, work);
  return work;
}

// Returns the fraction of 20 s that each name gets while all stay backlogged.
std::map<char, double> MeasureShares(WorkQueue& queue) {
  constexpr std::chrono::duration<double> kTotal(20);
  std::map<char, double> shares;
  for (std::chrono::microseconds time{}; time < kTotal;) {
    const Work work = ServeItem(queue, /*repeat=*/true);
    shares[work.name] += work.cost / kTotal;
    time += work.cost;
  }
  return shares;
}

TEST(FairQueue, DividesTimeByClassThenTenantThenClientThenConnection) {
  WorkQueue queue;
  for (uint64_t connection = 0; connection < 100; ++connection)
    queue.Push(Account::ForAddress(1, connection), Priority::kCall, {'a', 5ms});
  queue.Push(Account::ForAddress(2, 0), Priority::kBulk, {'b', 100us});
  queue.Push(Account::ForToken(1, 1, 0), Priority::kPlayer, {'w', 3ms});
  queue.Push(Account::ForToken(2, 1, 0), Priority::kPlayer, {'t', 1ms});
  queue.Push(Account::ForToken(2, 2, 0), Priority::kPlayer, {'c', 1ms});
  queue.Push(Account::ForToken(2, 2, 1), Priority::kPlayer, {'d', 200us});
  const std::map<char, double> expected = {{'a', 0.25},   {'b', 0.25},
                                           {'w', 0.25},   {'t', 0.125},
                                           {'c', 0.0625}, {'d', 0.0625}};
  std::map<char, double> shares = MeasureShares(queue);
  for (const auto& [name, share] : expected)
    EXPECT_NEAR(shares[name], share, 0.005) << name;
}

TEST(FairQueue, WeightsThePrioritiesOfAConnectionAndStarvesNone) {
  WorkQueue queue;
  queue.Push({}, Priority::kPlayer, {'p', 1ms});
  queue.Push({}, Priority::kCall, {'c', 1ms});
  queue.Push({}, Priority::kBulk, {'b', 1ms});
  std::map<char, double> shares = MeasureShares(queue);
  EXPECT_NEAR(shares['p'], 8.0 / 13, 0.005);
  EXPECT_NEAR(shares['c'], 4.0 / 13, 0.005);
  EXPECT_NEAR(shares['b'], 1.0 / 13, 0.005);
}

TEST(FairQueue, ServesALightConnectionBeforeManyHeavyOnesOfItsAddress) {
  WorkQueue queue;
  for (uint64_t connection = 1; connection <= 200; ++connection)
    queue.Push(Account::ForAddress(1, connection), Priority::kCall, {'h', 1ms});
  MeasureShares(queue);
  for (int job = 0; job < 10; ++job) {
    queue.Push(Account::ForAddress(1, 0), Priority::kCall, {'l', 500us});
    EXPECT_EQ(ServeItem(queue, /*repeat=*/false).name, 'l');
    EXPECT_EQ(ServeItem(queue, /*repeat=*/true).name, 'h');
  }
}

TEST(FairQueue, NewConnectionsDoNotStarveAnOldOne) {
  WorkQueue queue;
  queue.Push(Account::ForAddress(1, 0), Priority::kCall, {'o', 1ms});
  int old_count = 0;
  for (uint64_t connection = 1; connection < 5000; ++connection) {
    queue.Push(Account::ForAddress(1, connection), Priority::kCall, {'n', 1ms});
    while (ServeItem(queue, /*repeat=*/false).name == 'o') {
      ++old_count;
      queue.Push(Account::ForAddress(1, 0), Priority::kCall, {'o', 1ms});
    }
  }
  EXPECT_GT(old_count, 2000);
}

TEST(FairQueue, KeepsEveryItemInOrderWhileItForgetsIdleAccounts) {
  FairQueue<int> queue;
  std::mt19937 generator(1);
  std::map<uint64_t, std::vector<int>> pushed;
  std::map<uint64_t, std::vector<int>> popped;
  const auto pop = [&] {
    const auto [account, priority, item] = queue.Pop();
    popped[account.path.back()].push_back(item);
    queue.Charge(account, priority,
                 std::chrono::microseconds(generator() % 999));
  };
  for (int item = 0; item < 30'000; ++item) {
    const uint64_t connection = (item / 4) + (generator() % 64);
    queue.Push(Account::ForAddress(connection / 8, connection), Priority::kCall,
               item);
    pushed[connection].push_back(item);
    while (!queue.empty() && generator() % 2 == 0) pop();
  }
  while (!queue.empty()) pop();
  EXPECT_EQ(popped, pushed);
}

}  // namespace
}  // namespace terrane
