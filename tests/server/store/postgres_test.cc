// Behavior specific to a store that several replicas share.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/store/postgres/postgres_url.h"
#include "tests/server/store/postgres_database.h"
#include "tests/support/temporary_directory.h"

namespace terrane::store {
namespace {

using testing::HasSubstr;
using testing::Not;

class PostgresTest : public testing::Test {
 protected:
  void SetUp() override {
    if (GetTestPostgresUrl().empty()) GTEST_SKIP() << kNoPostgres;
    store_ = Open();
  }

  std::unique_ptr<Store> Open() {
    return OpenTestPostgres(directory_.path()).value();
  }

  static absl::Status PutRows(Store& store,
                              const std::vector<WorldRow>& worlds) {
    TERRANE_ASSIGN_OR_RETURN(const auto transaction, store.BeginTransaction());
    for (const WorldRow& world : worlds)
      TERRANE_RETURN_IF_ERROR(transaction->PutWorld(world));
    return transaction->Commit();
  }

  // Runs `work` concurrently on four stores, passing each its number.
  void RunOnReplicas(absl::FunctionRef<void(Store&, WorldId)> work) {
    std::vector<std::jthread> replicas;
    for (WorldId i = 1; i <= 4; ++i)
      replicas.emplace_back([&, i] { work(*Open(), i); });
  }

  TemporaryDirectory directory_;
  std::unique_ptr<Store> store_;
};

TEST_F(PostgresTest, ConcurrentStartupCreatesTheTablesOnce) {
  store_.reset();
  ASSERT_TRUE(RunInPostgres("DROP SCHEMA terrane CASCADE").ok());
  RunOnReplicas([](Store& store, WorldId id) {
    EXPECT_EQ(PutRows(store, {{.id = id, .name = absl::StrCat(id)}}),
              absl::OkStatus());
  });
  EXPECT_EQ(Open()->BeginSnapshot().value()->ListWorlds("", 9).value().size(),
            4);
}

TEST_F(PostgresTest, RejectsALaterSchemaVersion) {
  ASSERT_TRUE(
      RunInPostgres("UPDATE terrane.schema_version SET version = 2").ok());
  EXPECT_THAT(OpenPostgresStore(GetTestPostgresUrl()).status().ToString(),
              HasSubstr("its schema is version 2"));
}

TEST_F(PostgresTest, ConcurrentCreationOfOneNameSucceedsOnce) {
  std::atomic<int> success_count = 0;
  RunOnReplicas([&](Store& store, WorldId id) {
    for (WorldId round = 0; round < 20; ++round) {
      const std::string name = absl::StrCat(round);
      const absl::Status status = PutRows(store, {{(round * 10) + id, name}});
      if (status.ok()) ++success_count;
      EXPECT_TRUE(status.ok() || status == MakeDuplicateNameError(name))
          << status;
    }
  });
  EXPECT_EQ(success_count, 20);
}

TEST_F(PostgresTest, ReplicasSerializeWritesWithoutDeadlock) {
  // The database stores the second id as a negative number.
  const std::vector<WorldId> ids = {1, UINT64_MAX};
  ASSERT_TRUE(PutRows(*store_, {{ids[0], "a"}, {ids[1], "b"}}).ok());
  RunOnReplicas([&](Store& store, WorldId replica) {
    for (int round = 0; round < 25; ++round) {
      const auto transaction = store.BeginTransaction().value();
      if (replica % 2 == 0) {
        EXPECT_TRUE(transaction->LockAndPrefetch({.worlds = ids}, {}).ok());
      }
      for (const WorldId id : ids) {
        WorldRow world =
            transaction->LockWorld(id).value().value_or(WorldRow());
        ++world.revision;
        EXPECT_TRUE(transaction->PutWorld(world).ok());
      }
      EXPECT_EQ(transaction->Commit(), absl::OkStatus());
    }
  });
  EXPECT_THAT(store_->BeginSnapshot().value()->ListWorlds("", 9).value(),
              testing::ElementsAre(WorldRow{ids[0], "a", 0, 100},
                                   WorldRow{ids[1], "b", 0, 100}));
}

TEST_F(PostgresTest, PrefetchSkipsAWorldThatIsLockedForLong) {
  ASSERT_TRUE(PutRows(*store_, {{1, "busy"}, {2, "idle"}}).ok());
  const auto long_transaction = store_->BeginTransaction().value();
  ASSERT_TRUE(long_transaction->LockWorldForLong(1).ok());
  const auto transaction = store_->BeginTransaction().value();
  ASSERT_EQ(transaction->LockAndPrefetch({.worlds = {1, 2, 3}}, {}),
            absl::OkStatus());
  EXPECT_TRUE(transaction->IsLockedForLong(1));
  EXPECT_FALSE(transaction->IsLockedForLong(2));
  EXPECT_FALSE(transaction->IsLockedForLong(3));
  EXPECT_EQ(transaction->LockWorld(2).value(), (WorldRow{2, "idle"}));
}

TEST_F(PostgresTest, LongSnapshotsLeaveConnectionsForOtherReads) {
  const auto store =
      OpenPostgresStore(GetTestPostgresUrl(), kMinPostgresConnections).value();
  auto first = store->BeginLongSnapshot().value();
  EXPECT_TRUE(absl::IsUnavailable(store->BeginLongSnapshot().status()));
  EXPECT_TRUE(store->BeginSnapshot().value()->FindWorld("home").ok());
  first.reset();
  EXPECT_TRUE(store->BeginLongSnapshot().ok());
}

TEST_F(PostgresTest, NotifiesOfOtherReplicasCommitsByNameUpToThePayloadLimit) {
  std::vector<std::string> notified_names;
  std::promise<void> overflowed;
  store_->SetListener([&](const std::string& name) {
    notified_names.push_back(name);
    if (name.empty()) overflowed.set_value();
  });
  const auto other = Open();
  EXPECT_TRUE(PutRows(*store_, {{1, "own"}}).ok());
  EXPECT_TRUE(PutRows(*other, {{2, "a"}, {3, "b"}}).ok());
  std::vector<WorldRow> many;
  for (WorldId id = 100; id < 300; ++id)
    many.push_back({id, absl::StrCat(std::string(60, 'x'), id)});
  EXPECT_TRUE(PutRows(*other, many).ok());
  overflowed.get_future().wait_for(std::chrono::minutes(1));
  store_->SetListener(nullptr);
  EXPECT_THAT(notified_names, testing::ElementsAre("a", "b", ""));
}

TEST_F(PostgresTest, DropsAStagingWorldOnlyAfterItsLifetime) {
  ASSERT_TRUE(PutRows(*store_, {{.id = 1}}).ok());
  const auto survives = [&](int days) {
    const auto transaction = store_->BeginTransaction().value();
    const Time now = std::chrono::system_clock::now();
    GarbageCursor cursor;
    EXPECT_TRUE(
        transaction->CollectGarbage(now + std::chrono::days(days), cursor)
            .ok());
    return transaction->LockWorld(1).value().has_value();
  };
  EXPECT_TRUE(survives(6));
  EXPECT_FALSE(survives(8));
}

TEST(DatabaseUrlTest, RejectsAMalformedUrlWithoutQuotingIt) {
  for (const char* url :
       {"postgres://me:secret%zz@127.0.0.1/db", "mysql://me:secret@127.0.0.1",
        "postgres://me:a@secret@127.0.0.1/db", "secret",
        "postgres://me:secret/a@127.0.0.1/db", "postgres://me:secret",
        "postgres://me:secret/db",
        "postgres://127.0.0.1?user=me&password=a@secret"}) {
    const absl::Status status = CheckPostgresUrl(url);
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << url;
    EXPECT_THAT(status.ToString(), Not(HasSubstr("secret")));
  }
}

TEST(DatabaseUrlTest, AcceptsEachFormThatLibpqDocuments) {
  for (const char* url :
       {"postgresql://", "postgresql://me:a%40b@127.0.0.1/db",
        "postgres://me:a?b@[::1]:5433/db", "postgres://a:1,b,c:3/db",
        "postgres://%2Frun%2Fpostgresql/db", "postgres://%40abstract/db",
        "postgres://127.0.0.1/my%40db",
        "postgres:///db?host=127.0.0.1&port=5433&user=me@there&password=a@b"}) {
    EXPECT_EQ(CheckPostgresUrl(url), absl::OkStatus()) << url;
  }
}

}  // namespace
}  // namespace terrane::store
