#include "server/base/thread_pool.h"

#include <chrono>
#include <latch>
#include <memory>
#include <string>
#include <thread>

#include "gtest/gtest.h"
#include "tests/support/fake_requester.h"

namespace terrane {
namespace {

TEST(ThreadPool, RunsAnotherAccountsJobBeforeABacklogWhichKeepsItsOrder) {
  std::latch started(1);
  std::latch all_queued(1);
  std::latch all_done(4);
  std::string order;
  const auto busy = MakeRequester(Account::ForAddress(1, 1));
  const auto other = MakeRequester(Account::ForAddress(2, 2));
  ThreadPool pool(1);
  pool.Submit(busy, Priority::kPlayer, [&] {
    started.count_down();
    all_queued.wait();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
  started.wait();
  for (const char name : {'a', 'b', 'c', 'X'}) {
    pool.Submit(name == 'X' ? other : busy, Priority::kPlayer, [&, name] {
      order += name;
      all_done.count_down();
    });
  }
  all_queued.count_down();
  all_done.wait();
  EXPECT_EQ(order, "Xabc");
}

TEST(ThreadPool, DestructorJoinsRunningJobAndDiscardsItsResubmission) {
  struct Counters {
    std::latch ran_twice{1};
    int started = 0;
    int finished = 0;
  };
  struct ResubmittingJob {
    ThreadPool& pool;
    std::shared_ptr<Counters> counters;
    void operator()() const {
      if (++counters->started == 2) counters->ran_twice.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      ++counters->finished;
      pool.Submit(Priority::kBulk, *this);
    }
  };
  const auto counters = std::make_shared<Counters>();
  {
    ThreadPool pool(2);
    pool.Submit(Priority::kBulk, ResubmittingJob{pool, counters});
    counters->ran_twice.wait();
  }
  EXPECT_EQ(counters->finished, counters->started);
  // The last resubmitted job held a reference, and has been destroyed.
  EXPECT_EQ(counters.use_count(), 1);
}

}  // namespace
}  // namespace terrane
