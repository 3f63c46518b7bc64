// The contract of Store, run against every implementation.

#include "server/store/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/store/sqlite/sqlite_store.h"
#include "tests/server/store/postgres_database.h"
#include "tests/support/temporary_directory.h"

namespace terrane::store {
namespace {

using std::chrono::hours;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

struct StoreBackend {
  const char* name;
  // Opening the same directory again reopens the same store.
  absl::StatusOr<std::unique_ptr<Store>> (*open)(const std::filesystem::path&);
};

// Above 2^63, so it is negative as a database's signed integer.
constexpr WorldId kHome = 0xf000000000000001;
constexpr WorldId kOther = 2;
constexpr Time kHourBeforeMidnight(hours((24 * 20000) + 23));

void ExpectOk(const absl::Status& status) {
  EXPECT_EQ(status, absl::OkStatus());
}

class StoreTest : public testing::TestWithParam<StoreBackend> {
 protected:
  void SetUp() override {
    if (GetParam().open == OpenTestPostgres && GetTestPostgresUrl().empty())
      GTEST_SKIP() << kNoPostgres;
    Reopen();
    Commit([&](Transaction& transaction) {
      ExpectOk(transaction.PutWorld(home_));
      ExpectOk(transaction.PutWorld({.id = kOther, .name = "other"}));
    });
  }

  void Reopen() {
    store_.reset();
    store_ = GetParam().open(directory_.path()).value();
  }
  std::unique_ptr<Snapshot> BeginSnapshot() {
    return store_->BeginSnapshot().value();
  }
  void Commit(absl::FunctionRef<void(Transaction&)> change) {
    const auto transaction = store_->BeginTransaction().value();
    ExpectOk(transaction->LockWorld(kOther).status());
    ExpectOk(transaction->LockWorld(kHome).status());
    change(*transaction);
    ExpectOk(transaction->Commit());
  }
  void PutChunk(WorldId world, const ChunkRow& chunk) {
    Commit([&](Transaction& transaction) {
      ExpectOk(transaction.PutChunk(world, chunk));
    });
  }
  void CollectAllGarbage(Time now) {
    GarbageCursor cursor;
    for (bool more = true; more;)
      Commit([&](Transaction& transaction) {
        more = transaction.CollectGarbage(now, cursor).value();
      });
  }
  std::vector<ChunkPosition> ListChunkPositions(WorldId world) {
    std::vector<ChunkPosition> positions;
    ExpectOk(BeginSnapshot()->ListChunks(
        world, [&](ChunkPosition p) { positions.push_back(p); }));
    return positions;
  }

  const WorldRow home_ = {kHome, "home", 1, 2, 3, UINT64_MAX};
  TemporaryDirectory directory_;
  std::unique_ptr<Store> store_;
};

TEST_P(StoreTest, PersistsCommittedDataByteForByte) {
  const std::string bytes("a\0'\xff", 4);
  const ChunkRow chunk = {{INT32_MIN, INT32_MAX}, 7, bytes};
  Commit([&](Transaction& transaction) {
    ExpectOk(transaction.PutDefinition(kHome, bytes));
    ExpectOk(transaction.PutChunk(kHome, {chunk.position, 6, "older"}));
    ExpectOk(transaction.PutChunk(kHome, chunk));
  });
  Reopen();
  EXPECT_EQ(BeginSnapshot()->FindWorld("home").value(), home_);
  EXPECT_EQ(BeginSnapshot()->ReadDefinition(kHome).value(), bytes);
  EXPECT_EQ(BeginSnapshot()->ReadChunk(kHome, chunk.position).value(), chunk);
  EXPECT_EQ(BeginSnapshot()->ReadChunk(kOther, chunk.position).value(),
            std::nullopt);
  EXPECT_EQ(BeginSnapshot()->FindWorld("' OR ''='").value(), std::nullopt);
}

TEST_P(StoreTest, IsolatesUncommittedWrites) {
  const ChunkRow chunk = {{1, 2}, 1, "new"};
  {
    const auto transaction = store_->BeginTransaction().value();
    EXPECT_EQ(transaction->LockWorld(kHome).value(), home_);
    ExpectOk(transaction->PutChunk(kHome, chunk));
    EXPECT_EQ(transaction->ReadChunk(kHome, {1, 2}).value(), chunk);
    EXPECT_THAT(ListChunkPositions(kHome), IsEmpty());
  }
  Commit([](Transaction&) {});
  EXPECT_THAT(ListChunkPositions(kHome), IsEmpty());
}

TEST_P(StoreTest, SnapshotIterationIgnoresLaterCommits) {
  const std::vector<ChunkRow> before = {{{INT32_MIN, INT32_MIN}, 1, "a"},
                                        {{-1, 5}, 2, "b"},
                                        {{0, -5}, 3, "c"},
                                        {{0, 0}, 4, "d"}};
  for (const int i : {2, 0, 3, 1}) PutChunk(kHome, before[i]);
  PutChunk(kOther, {{9, 9}, 1, "elsewhere"});
  const auto snapshot = BeginSnapshot();
  std::vector<ChunkRow> visited;
  std::optional<ChunkPosition> last;
  while (const auto chunk = snapshot->ReadNextChunk(kHome, last).value()) {
    visited.push_back(*chunk);
    last = chunk->position;
    PutChunk(kHome, {{0, 0}, 5, "changed"});
    PutChunk(kHome, {{1, 0}, 5, "added"});
  }
  EXPECT_EQ(visited, before);
}

TEST_P(StoreTest, ListsChangesSinceARevisionInOrder) {
  PutChunk(kHome, {{0, 0}, 1, "a"});
  PutChunk(kHome, {{1, 0}, 2, "b"});
  PutChunk(kHome, {{2, 0}, 3, "c"});
  PutChunk(kHome, {{0, 0}, 4, "d"});
  PutChunk(kOther, {{3, 0}, 5, "e"});
  std::vector<std::pair<int, uint64_t>> changes;
  ExpectOk(BeginSnapshot()->ListChanges(
      kHome, 2, [&](ChunkPosition p, uint64_t revision) {
        changes.emplace_back(p.x, revision);
      }));
  EXPECT_THAT(changes, ElementsAre(Pair(2, 3), Pair(0, 4)));
}

TEST_P(StoreTest, RejectsADuplicateNameAndListsNoStagingWorlds) {
  EXPECT_EQ(store_->BeginTransaction()
                .value()
                ->PutWorld({.id = 3, .name = "home"})
                .code(),
            absl::StatusCode::kAlreadyExists);
  Commit([](Transaction& transaction) {
    ExpectOk(transaction.PutWorld({.id = 4}));
    ExpectOk(transaction.PutWorld({.id = 5}));
  });
  EXPECT_EQ(BeginSnapshot()->ListWorlds("", 10).value().size(), 2);
  EXPECT_THAT(BeginSnapshot()->ListWorlds("", 1).value(), ElementsAre(home_));
  EXPECT_EQ(BeginSnapshot()->ListWorlds("home", 10).value().at(0).name,
            "other");
}

TEST_P(StoreTest, DropFreesTheNameAndGarbageCollectionDeletesTheChunks) {
  PutChunk(kOther, {{0, 0}, 1, "kept"});
  Commit([](Transaction& transaction) {
    for (int x = 0; x < 2500; ++x)
      ExpectOk(transaction.PutChunk(kHome, {{x, 0}, 1, "a"}));
  });
  const RequestKey key = {kHome, "token", "request"};
  Commit([&](Transaction& transaction) {
    ExpectOk(transaction.PutIdempotencyRecord(key, {}, kHourBeforeMidnight));
    ExpectOk(transaction.DropWorld(kHome));
    EXPECT_EQ(transaction.LockWorld(kHome).value(), std::nullopt);
    ExpectOk(transaction.PutWorld({.id = 3, .name = "home"}));
  });
  Reopen();
  CollectAllGarbage(kHourBeforeMidnight);
  EXPECT_THAT(ListChunkPositions(kHome), IsEmpty());
  EXPECT_EQ(ListChunkPositions(kOther).size(), 1);
  EXPECT_EQ(
      BeginSnapshot()->FindIdempotencyRecord(key, kHourBeforeMidnight).value(),
      std::nullopt);
}

TEST_P(StoreTest, RetainsAnIdempotencyRecordPerWorldAndTokenForADay) {
  const RequestKey key = {kHome, "token", "request"};
  const IdempotencyRecord record = {UINT64_MAX, "reply"};
  const auto find = [&](const RequestKey& requested, Time now) {
    return store_->BeginTransaction()
        .value()
        ->FindIdempotencyRecord(requested, now)
        .value();
  };
  Commit([&](Transaction& transaction) {
    ExpectOk(
        transaction.PutIdempotencyRecord(key, record, kHourBeforeMidnight));
  });
  EXPECT_EQ(find({kOther, "token", "request"}, kHourBeforeMidnight),
            std::nullopt);
  EXPECT_EQ(find({kHome, "", "request"}, kHourBeforeMidnight), std::nullopt);
  EXPECT_EQ(find({kHome, "tokenr", "equest"}, kHourBeforeMidnight),
            std::nullopt);
  CollectAllGarbage(kHourBeforeMidnight + hours(24));
  EXPECT_EQ(find(key, kHourBeforeMidnight + hours(24)), record);
  CollectAllGarbage(kHourBeforeMidnight + hours(48));
  EXPECT_EQ(find(key, kHourBeforeMidnight), std::nullopt);
}

TEST_P(StoreTest, TotalsRecordBytesPerOwnerUntilTheRecordsExpire) {
  const RecordOwner owner = {kHome, "token"};
  const auto get_bytes = [&](const RecordOwner& requested, int elapsed_hours) {
    const Time now = kHourBeforeMidnight + hours(elapsed_hours);
    const auto transaction = store_->BeginTransaction().value();
    ExpectOk(transaction->LockAndPrefetch({.record_owners = {requested}}, now));
    const uint64_t bytes = transaction->GetRecordBytes(requested, now).value();
    EXPECT_EQ(BeginSnapshot()->GetRecordBytes(requested, now).value(), bytes);
    return bytes;
  };
  for (const auto& [bytes, elapsed_hours] :
       {std::pair(1, 0), {20, 0}, {300, 2}}) {
    Commit([&](Transaction& transaction) {
      ExpectOk(transaction.AddRecordBytes(
          owner, bytes, kHourBeforeMidnight + hours(elapsed_hours)));
    });
  }
  EXPECT_EQ(get_bytes(owner, 2), 321);
  EXPECT_EQ(get_bytes({kHome, "other"}, 2), 0);
  EXPECT_EQ(get_bytes({kOther, "token"}, 2), 0);
  EXPECT_EQ(get_bytes(owner, 26), 300);
  CollectAllGarbage(kHourBeforeMidnight + hours(50));
  EXPECT_EQ(get_bytes(owner, 2), 0);
}

TEST_P(StoreTest, PrefetchingChangesNoResult) {
  const ChunkRow small = {{-1, 0}, 1, "small"};
  const ChunkRow large = {{1, 0}, 2, std::string(100'000, 'x')};
  const RequestKey old_key = {kHome, "token", "old"};
  const RequestKey new_key = {kHome, "", "new"};
  const IdempotencyRecord record = {1, ""};
  Commit([&](Transaction& transaction) {
    ExpectOk(transaction.PutChunk(kHome, small));
    ExpectOk(transaction.PutChunk(kHome, large));
    ExpectOk(transaction.PutIdempotencyRecord(old_key, record,
                                              kHourBeforeMidnight - hours(24)));
  });
  const auto transaction = store_->BeginTransaction().value();
  ExpectOk(
      transaction->LockAndPrefetch({.worlds = {3, kHome},
                                    .chunks = {{kHome, {-1, 0}},
                                               {kHome, {1, 0}},
                                               {kHome, {2, 0}},
                                               {kHome, {3, 0}}},
                                    .requests = {old_key, new_key, new_key}},
                                   kHourBeforeMidnight));
  EXPECT_EQ(transaction->LockWorld(3).value(), std::nullopt);
  EXPECT_EQ(transaction->LockWorld(kHome).value(), home_);
  EXPECT_EQ(transaction->ReadChunk(kHome, {-1, 0}).value(), small);
  EXPECT_EQ(transaction->ReadChunk(kHome, {1, 0}).value(), large);
  EXPECT_EQ(transaction->ReadChunk(kHome, {2, 0}).value(), std::nullopt);
  EXPECT_EQ(
      transaction->FindIdempotencyRecord(old_key, kHourBeforeMidnight).value(),
      record);
  EXPECT_EQ(
      transaction->FindIdempotencyRecord(new_key, kHourBeforeMidnight).value(),
      std::nullopt);

  const ChunkRow added = {{3, 0}, 3, "added"};
  ExpectOk(transaction->PutChunk(kHome, added));
  ExpectOk(
      transaction->PutIdempotencyRecord(new_key, record, kHourBeforeMidnight));
  EXPECT_EQ(transaction->ReadNextChunk(kHome, large.position).value(), added);
  EXPECT_EQ(transaction->ReadChunk(kHome, {3, 0}).value(), added);
  EXPECT_EQ(
      transaction->FindIdempotencyRecord(new_key, kHourBeforeMidnight).value(),
      record);
}

TEST_P(StoreTest, ListsChunksAcrossQueryPages) {
  std::vector<ChunkPosition> positions;
  Commit([&](Transaction& transaction) {
    for (int i = 0; i < 70'000; ++i) {
      positions.push_back({(i / 300) - 100, (i % 300) - 100});
      ExpectOk(transaction.PutChunk(kHome, {positions.back(), 1, "a"}));
    }
  });
  EXPECT_TRUE(ListChunkPositions(kHome) == positions);
}

TEST_P(StoreTest, FindsSeveralWorldsAndPagesFromAnyText) {
  const std::vector<std::string> names = {"none", "home"};
  EXPECT_THAT(BeginSnapshot()->FindWorlds(names).value(), ElementsAre(home_));
  EXPECT_EQ(
      BeginSnapshot()->ListWorlds(std::string("home\0!", 6), 9).value().size(),
      1);
}

auto OpenSqlite(const std::filesystem::path& directory) {
  return OpenSqliteStore(directory);
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreTest,
                         testing::Values(StoreBackend{"Sqlite", OpenSqlite},
                                         StoreBackend{"Postgres",
                                                      OpenTestPostgres}),
                         [](const auto& kind) { return kind.param.name; });

}  // namespace
}  // namespace terrane::store
