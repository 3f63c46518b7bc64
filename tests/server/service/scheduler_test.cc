#include "server/service/scheduling/scheduler.h"

#include <latch>
#include <memory>
#include <thread>

#include "common/overload.h"
#include "gtest/gtest.h"
#include "server/base/thread_pool.h"
#include "server/base/work_monitor.h"
#include "server/rpc/stream.h"
#include "server/service/limits.h"
#include "tests/server/service/counting_call_context.h"

namespace terrane {
namespace {

absl::Status DeferEmptyReply(Scheduler& scheduler, Priority priority,
                             const CallContextPtr& call) {
  return scheduler.Defer(priority, call, [] { return MakeReplyStream(""); })
      .status();
}

StreamOr ComputeUntilInterrupted() {
  while (WorkMonitor::PassCheckpoint()) {
  }
  return InterruptedError();
}

// Occupies the only worker of `scheduler` until `unblocked` opens.
void BlockWorker(Scheduler& scheduler, std::latch& unblocked) {
  const auto blocked = std::make_shared<std::latch>(1);
  scheduler.workers().Submit(Priority::kPlayer, [blocked, &unblocked] {
    blocked->count_down();
    unblocked.wait();
  });
  blocked->wait();
}

TEST(Scheduler, TaskStopsWhenItsCallIsCancelled) {
  const auto call = std::make_shared<CountingCallContext>(1);
  std::latch destroyed(1);
  int step_count = 0;
  Scheduler scheduler(1);
  const StreamOr stream = scheduler.Defer(
      Priority::kPlayer, call,
      [&, guard = std::shared_ptr<void>(
              nullptr, [&](void*) { destroyed.count_down(); })] {
        if (++step_count == 3) call->MarkCancelled();
        return nullptr;
      });
  destroyed.wait();
  EXPECT_EQ(step_count, 3);
}

TEST(Scheduler, AnInterruptedTaskRunsAgainAndItsCallerSeesNoError) {
  const auto endless_call = std::make_shared<CountingCallContext>(1);
  const auto call = std::make_shared<CountingCallContext>(1);
  Scheduler scheduler(1, ThreadPool::Mode::kPreemptive);
  // This is the one job that the connection may have suspended.
  const StreamOr endless_stream =
      scheduler.Defer(Priority::kCall, endless_call, ComputeUntilInterrupted);
  const StreamOr competing_stream = scheduler.Defer(
      Priority::kCall, std::make_shared<CountingCallContext>(1, 2),
      ComputeUntilInterrupted);
  const StreamOr stream =
      scheduler.Defer(Priority::kCall, call, [&]() -> StreamOr {
        if (endless_call->is_cancelled()) return MakeReplyStream("done");
        while (WorkMonitor::PassCheckpoint()) {
        }
        endless_call->MarkCancelled();
        return InterruptedError();
      });
  call->woken.wait();
  EXPECT_EQ((*stream)->Pull().message, "done");
}

TEST(Scheduler, AFullQueueRejectsOnlyTheConnectionThatFilledIt) {
  const auto flood = std::make_shared<CountingCallContext>(kMaxQueuedCalls, 1);
  const auto other = std::make_shared<CountingCallContext>(1, 2);
  std::latch unblocked(1);
  Scheduler scheduler(1);
  BlockWorker(scheduler, unblocked);
  for (int i = 0; i < kMaxQueuedCalls; ++i)
    EXPECT_TRUE(DeferEmptyReply(scheduler, Priority::kPlayer, flood).ok());
  EXPECT_TRUE(
      GetRetryDelay(DeferEmptyReply(scheduler, Priority::kPlayer, flood)));
  EXPECT_TRUE(DeferEmptyReply(scheduler, Priority::kPlayer, other).ok());
  EXPECT_TRUE(flood->is_evicted());
  unblocked.count_down();
  other->woken.wait();
}

TEST(Scheduler, ALongDelayRejectsOnlyItsOwnConnectionAndNoPlayerCall) {
  constexpr int kQueued = 100;
  const auto flood = std::make_shared<CountingCallContext>(kQueued + 1, 1);
  const auto other = std::make_shared<CountingCallContext>(1, 2);
  std::latch unblocked(1);
  Scheduler scheduler(1);
  BlockWorker(scheduler, unblocked);
  for (int i = 0; i < kQueued; ++i)
    scheduler.workers().Submit(flood, Priority::kCall, [&] { flood->Wake(); });
  std::this_thread::sleep_for(kMaxCallQueueDelay * 1.1);
  EXPECT_EQ(GetRetryDelay(DeferEmptyReply(scheduler, Priority::kCall, flood)),
            kMaxCallQueueDelay);
  EXPECT_TRUE(DeferEmptyReply(scheduler, Priority::kPlayer, flood).ok());
  EXPECT_TRUE(DeferEmptyReply(scheduler, Priority::kCall, other).ok());
  unblocked.count_down();
  flood->woken.wait();
  EXPECT_TRUE(DeferEmptyReply(scheduler, Priority::kCall,
                              std::make_shared<CountingCallContext>(1, 1))
                  .ok());
}

}  // namespace
}  // namespace terrane
