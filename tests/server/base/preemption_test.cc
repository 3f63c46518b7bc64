#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <latch>
#include <memory>
#include <thread>

#include "gtest/gtest.h"
#include "server/base/cache.h"
#include "server/base/thread_pool.h"
#include "server/base/work_monitor.h"
#include "tests/support/fake_requester.h"

namespace terrane {
namespace {

constexpr auto kPreemptive = ThreadPool::Mode::kPreemptive;

// Computes until `is_done` returns true. Returns false if interrupted first.
bool ComputeUntil(const auto& is_done) {
  while (!is_done()) {
    if (!WorkMonitor::PassCheckpoint()) return false;
  }
  return true;
}

void SubmitFrom(ThreadPool& pool, uint64_t connection, ThreadPool::Job job) {
  pool.Submit(MakeRequester(Account::ForAddress(1, connection)),
              Priority::kPlayer, std::move(job));
}

TEST(Preemption, EndlessJobsGiveWayToAnotherConnectionAndToTheirOwn) {
  std::latch started(1);
  std::latch ran(2);
  std::atomic<bool> was_interrupted = false;
  {
    ThreadPool pool(1, kPreemptive);
    SubmitFrom(pool, 1, [&] {
      started.count_down();
      was_interrupted = !ComputeUntil([] { return false; });
    });
    started.wait();
    SubmitFrom(pool, 2, [&] { ran.count_down(); });
    SubmitFrom(pool, 1, [&] { ran.count_down(); });
    ran.wait();
    EXPECT_FALSE(was_interrupted);
  }
  EXPECT_TRUE(was_interrupted);
}

TEST(Preemption, ARunningJobStopsWithItsRequesterAndIsNotRunAgain) {
  const auto requester = MakeRequester(Account::ForAddress(1, 1));
  std::latch stopped(1);
  ThreadPool pool(1, kPreemptive);
  pool.Submit(requester, Priority::kCall, [&] {
    requester->RequestStop();
    EXPECT_FALSE(WorkMonitor::PassCheckpoint());
    EXPECT_FALSE(ThreadPool::WillRunAgain());
    stopped.count_down();
  });
  stopped.wait();
}

TEST(Preemption, ManyLongJobsAllFinishOnBoundedThreadsAndSlots) {
  constexpr int kJobCount = 40;
  constexpr int kSize = 2;
  std::latch finished(kJobCount);
  std::atomic<int> started_count = 0;
  std::atomic<int> computing_count = 0;
  std::atomic<int> interruption_count = 0;
  ThreadPool pool(kSize, kPreemptive);
  for (int job = 0; job < kJobCount; ++job) {
    SubmitFrom(pool, job, [&] {
      // The suspendable jobs of one address, and a job in each slot.
      EXPECT_LE(++started_count, (kSize + 1) + kSize);
      int step_count = 0;
      const bool completed = ComputeUntil([&] {
        EXPECT_LE(++computing_count, kSize);
        const auto end =
            std::chrono::steady_clock::now() + std::chrono::microseconds(100);
        while (std::chrono::steady_clock::now() < end) {
        }
        --computing_count;
        return ++step_count == 100;
      });
      --started_count;
      EXPECT_NE(completed, ThreadPool::WillRunAgain());
      if (completed) {
        finished.count_down();
      } else {
        ++interruption_count;
      }
    });
  }
  finished.wait();
  EXPECT_GT(interruption_count, 0);
}

TEST(Preemption, JobsThatWaitForASuspendedLoadDoNotBlockThePool) {
  struct Value {
    static size_t bytes() { return 1; }
  };
  constexpr int kWaiterCount = 20;
  Cache<int, Value> cache(1 << 20);
  std::atomic<int> load_count = 0;
  std::atomic<bool> may_finish = false;
  std::latch finished(kWaiterCount);
  ThreadPool pool(1, kPreemptive);
  for (int waiter = 0; waiter < kWaiterCount; ++waiter) {
    SubmitFrom(pool, waiter, [&] {
      const auto value = cache.GetOrLoad(0, [&] {
        ++load_count;
        EXPECT_TRUE(ComputeUntil([&] { return may_finish.load(); }));
        return std::make_shared<Value>();
      });
      if (value != nullptr) finished.count_down();
    });
  }
  SubmitFrom(pool, kWaiterCount, [&] { may_finish = true; });
  finished.wait();
  EXPECT_EQ(load_count, 1);
}

TEST(Preemption, AJobThatYieldsContinuesAfterTheEarlierItem) {
  std::atomic<bool> other_ran = false;
  std::atomic<int> run_count = 0;
  std::latch finished(1);
  ThreadPool pool(1, kPreemptive);
  SubmitFrom(pool, 1, [&] {
    if (++run_count == 1) SubmitFrom(pool, 2, [&] { other_ran = true; });
    while (!other_ran) {
      if (ThreadPool::TryYield()) return;
    }
    finished.count_down();
  });
  finished.wait();
  EXPECT_EQ(run_count, 2);
}

}  // namespace
}  // namespace terrane
