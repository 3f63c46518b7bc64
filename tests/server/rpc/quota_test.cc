#include "server/rpc/quota.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "common/overload.h"
#include "gtest/gtest.h"
#include "tests/support/fake_requester.h"

namespace terrane {
namespace {

class QuotaTest : public testing::Test {
 protected:
  static constexpr int64_t kLimit = 64;

  struct Holder {
    std::shared_ptr<FakeRequester> requester;
    int64_t amount;
    Quota::Lease lease;
  };

  absl::Status Acquire(const Account& account, int64_t amount = 1) {
    const auto requester = MakeRequester(account);
    absl::StatusOr<Quota::Lease> lease = quota_.Acquire(requester, amount);
    if (!lease.ok()) return lease.status();
    holders_.push_back({requester, amount, *std::move(lease)});
    return absl::OkStatus();
  }

  // Acquires for `account` until it is rejected, and returns the count.
  int Fill(const Account& account) {
    int count = 0;
    while (Acquire(account).ok()) ++count;
    return count;
  }

  int64_t CountEvicted() const {
    return std::ranges::count_if(holders_, [](const Holder& holder) {
      return holder.requester->is_evicted();
    });
  }

  Quota quota_{{.limit = kLimit, .unit = "widgets", .metric_label = "widgets"}};
  std::vector<Holder> holders_;
};

TEST_F(QuotaTest, OneAccountMayUseAllOfIt) {
  EXPECT_EQ(Fill(Account::ForAddress(1, 1)), kLimit);
  const absl::Status status = Acquire(Account::ForAddress(1, 1));
  EXPECT_TRUE(absl::IsUnavailable(status));
  EXPECT_EQ(status.message(), "the server is at its limit of 64 widgets");
  EXPECT_TRUE(GetRetryDelay(status));
  EXPECT_EQ(CountEvicted(), 0);
}

TEST_F(QuotaTest, AnAmountAboveTheLimitIsNotRetryable) {
  const absl::Status status = Acquire({}, kLimit + 1);
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_FALSE(GetRetryDelay(status));
}

TEST_F(QuotaTest, ANewcomerAtAnyLevelEvictsUpToItsShare) {
  for (const Account& newcomer :
       {Account::ForToken(1, 1, 2), Account::ForToken(1, 2, 1),
        Account::ForToken(2, 1, 1), Account::ForAddress(1, 1),
        Account::ForAdmin(1)}) {
    holders_.clear();
    Fill(Account::ForToken(1, 1, 1));
    EXPECT_EQ(Fill(newcomer), kLimit / 2);
    EXPECT_EQ(CountEvicted(), kLimit / 2);
    EXPECT_EQ(Fill(Account::ForToken(1, 1, 1)), 0);
  }
}

TEST_F(QuotaTest, TheLargestLeaseOfTheLargestHolderIsEvicted) {
  ASSERT_TRUE(Acquire(Account::ForAddress(1, 1), 24).ok());
  ASSERT_TRUE(Acquire(Account::ForAddress(2, 1), 10).ok());
  ASSERT_TRUE(Acquire(Account::ForAddress(2, 2), 10).ok());
  ASSERT_TRUE(Acquire(Account::ForAddress(2, 2), 20).ok());
  EXPECT_TRUE(Acquire(Account::ForAddress(3, 1), 5).ok());
  EXPECT_EQ(CountEvicted(), 1);
  EXPECT_TRUE(GetRetryDelay(holders_[3].requester->eviction));
  EXPECT_EQ(quota_.GetUsage().used, 49);
}

TEST_F(QuotaTest, OneHeavyClientDisplacesFewOfManyLightOnes) {
  for (uint64_t token = 0; token < kLimit; ++token)
    ASSERT_TRUE(Acquire(Account::ForToken(1, token, token)).ok());
  EXPECT_EQ(Fill(Account::ForAddress(1, 1)), kLimit / 16);
}

TEST_F(QuotaTest, UsageIsTheSumOfTheLeasesThatWereNotEvicted) {
  std::mt19937 generator(1);
  for (int step = 0; step < 5000; ++step) {
    if (!holders_.empty() && generator() % 3 == 0) {
      holders_.erase(holders_.begin() +
                     static_cast<int>(generator() % holders_.size()));
    } else {
      Account account;
      for (uint64_t& key : account.path) key = generator() % 3;
      Acquire(account, static_cast<int64_t>(generator() % 9)).IgnoreError();
    }
    int64_t expected = 0;
    for (const Holder& holder : holders_)
      expected += holder.requester->is_evicted() ? 0 : holder.amount;
    ASSERT_EQ(quota_.GetUsage().used, expected);
    ASSERT_LE(expected, kLimit);
  }
  EXPECT_GT(CountEvicted(), 0);
}

}  // namespace
}  // namespace terrane
