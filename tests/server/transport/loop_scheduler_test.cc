#include "server/transport/calls/loop_scheduler.h"

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "server/base/account.h"

namespace terrane {
namespace {

using std::chrono::milliseconds;

// Each handler takes 1 ms of simulated time, and records its connection.
class LoopSchedulerTest : public testing::Test {
 protected:
  struct Owner : std::enable_shared_from_this<Owner> {};

  void SetUp() override { now_ms = 0; }

  void Submit(uint64_t address, uint64_t connection) {
    scheduler.Run(Account::ForAddress(address, connection), Priority::kCall,
                  *owner, [this, connection] {
                    ++now_ms;
                    order.push_back(connection);
                  });
  }

  void RunBacklog() {
    while (scheduler.backlog_size() > 0) scheduler.RunSlice();
  }

  static inline int64_t now_ms = 0;
  std::shared_ptr<Owner> owner = std::make_shared<Owner>();
  std::vector<uint64_t> order;
  int backlog_count = 0;
  LoopScheduler scheduler{
      {.on_backlog = [this] { ++backlog_count; },
       .get_time =
           [] {
             return LoopScheduler::Clock::time_point(milliseconds(now_ms));
           },
       .get_cpu_time =
           [] { return std::chrono::nanoseconds(milliseconds(now_ms)); }}};
};

TEST_F(LoopSchedulerTest, HandlersRunInlineUntilTheBudgetIsUsed) {
  for (int i = 0; i < 100; ++i) Submit(1, 1);
  EXPECT_EQ(order.size(), 2);
  EXPECT_EQ(backlog_count, 1);
  RunBacklog();
  EXPECT_EQ(order.size(), 100);
  Submit(1, 1);
  EXPECT_EQ(order.size(), 101);
}

TEST_F(LoopSchedulerTest, PlayerOvertakesAFloodOnAnotherConnection) {
  for (int i = 0; i < 1000; ++i) Submit(1, 1);
  for (int i = 0; i < 10; ++i) scheduler.RunSlice();
  Submit(1, 2);
  order.clear();
  scheduler.RunSlice();
  EXPECT_EQ(order.front(), 2);
}

TEST_F(LoopSchedulerTest, PlayerOvertakesManyConnectionsOfAnotherAddress) {
  for (int connection = 10; connection < 500; ++connection)
    Submit(1, connection);
  for (int i = 0; i < 10; ++i) scheduler.RunSlice();
  Submit(2, 2);
  order.clear();
  scheduler.RunSlice();
  EXPECT_EQ(order.front(), 2);
}

}  // namespace
}  // namespace terrane
