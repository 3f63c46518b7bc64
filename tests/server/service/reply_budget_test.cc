#include "server/service/scheduling/reply_budget.h"

#include <memory>

#include "gtest/gtest.h"
#include "server/service/limits.h"
#include "server/service/scheduling/timer_registry.h"
#include "tests/server/service/counting_call_context.h"

namespace terrane {
namespace {

TEST(ReplyBudget, AFullBudgetDelaysOnlyConnectionsWithUnsentReplies) {
  TimerRegistry timers;
  ReplyBudget budget(timers);
  const auto stalled = std::make_shared<CountingCallContext>(1, 1);
  const auto other = std::make_shared<CountingCallContext>(1, 2);
  ReplyBudget::Lease stalled_lease =
      budget.Charge(*stalled, kMaxUnsentBytes - 1);
  EXPECT_TRUE(budget.HasCapacity(*stalled));
  ReplyBudget::Lease lease = budget.Charge(*stalled, kGuaranteedUnsentBytes);
  EXPECT_FALSE(budget.HasCapacityOrWake(stalled));
  EXPECT_TRUE(budget.HasCapacityOrWake(other));

  // A connection's own written reply wakes it.
  EXPECT_FALSE(stalled->woken.try_wait());
  lease.reset();
  EXPECT_TRUE(stalled->woken.try_wait());

  // The next tick finds capacity that another connection has freed.
  lease = budget.Charge(*other, kGuaranteedUnsentBytes);
  EXPECT_FALSE(budget.HasCapacityOrWake(other));
  stalled_lease.reset();
  timers.TickAll();
  EXPECT_TRUE(other->woken.try_wait());
  EXPECT_TRUE(budget.HasCapacity(*other));
  EXPECT_EQ(budget.GetUsage().used, kGuaranteedUnsentBytes);
}

}  // namespace
}  // namespace terrane
