#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <iterator>
#include <memory>
#include <optional>

#include "server/store/sqlite/sqlite_connection.h"
#include "server/store/sqlite/sqlite_schema.h"
#include "server/store/sqlite/sqlite_store.h"
#include "tests/support/temporary_directory.h"

namespace terrane::store {
namespace {

using testing::HasSubstr;

class SqliteTest : public testing::Test {
 protected:
  std::unique_ptr<SqliteConnection> Connect() {
    return SqliteConnection::Open(directory_.path() / "worlds.sqlite",
                                  SqliteConnection::Access::kWrite)
        .value();
  }
  absl::StatusOr<std::unique_ptr<Store>> Open() {
    return OpenSqliteStore(directory_.path());
  }
  void SaveWorld(const WorldRow& world) {
    const auto store = Open().value();
    const auto transaction = store->BeginTransaction().value();
    EXPECT_TRUE(transaction->PutWorld(world).ok());
    EXPECT_TRUE(transaction->PutDefinition(world.id, "recipe").ok());
    EXPECT_TRUE(transaction->PutChunk(world.id, {{0, 0}, 1, "tiles"}).ok());
    EXPECT_TRUE(transaction->Commit().ok());
  }

  TemporaryDirectory directory_;
};

// A kill test cannot verify this: only a power loss drops unsynced writes.
TEST_F(SqliteTest, SyncsTheLogOnEveryCommit) {
  constexpr uint64_t kFull = 2;
  const auto connection = Connect();
  ASSERT_TRUE(connection->RunScript("PRAGMA synchronous = OFF").ok());
  ASSERT_TRUE(PrepareForWriting(*connection).ok());
  EXPECT_EQ(connection->QueryInteger("PRAGMA synchronous").value(), kFull);
  EXPECT_EQ(
      connection
          ->QueryInteger("SELECT journal_mode = 'wal' FROM pragma_journal_mode")
          .value(),
      1);
}

TEST_F(SqliteTest, RejectsALaterSchemaVersion) {
  ASSERT_TRUE(Open().ok());
  ASSERT_TRUE(Connect()->RunScript("PRAGMA user_version = 99").ok());
  EXPECT_THAT(Open().status().ToString(), HasSubstr("version 99"));
}

TEST_F(SqliteTest, DoesNotModifyAnotherProgramsDatabase) {
  ASSERT_TRUE(Connect()->RunScript("CREATE TABLE pets (name)").ok());
  EXPECT_THAT(Open().status().ToString(), HasSubstr("another program's"));
  EXPECT_EQ(
      Connect()->QueryInteger("SELECT count(*) FROM sqlite_schema").value(), 1);
}

TEST_F(SqliteTest, ChecksumsCoverContentWorldPositionAndRevision) {
  for (const char* corruption :
       {"UPDATE chunks SET content = x'00'", "UPDATE chunks SET revision = 2",
        "UPDATE chunks SET x = 1", "UPDATE chunks SET y = 1",
        "UPDATE chunks SET world = 2"}) {
    SaveWorld({.id = 1, .name = "home"});
    ASSERT_TRUE(Connect()->RunScript(corruption).ok());
    const WorldId world =
        Connect()->QueryInteger("SELECT world FROM chunks").value();
    EXPECT_TRUE(absl::IsDataLoss(Open()
                                     .value()
                                     ->BeginSnapshot()
                                     .value()
                                     ->ReadNextChunk(world, {})
                                     .status()))
        << corruption;
    ASSERT_TRUE(Connect()->RunScript("DELETE FROM chunks").ok());
  }
  ASSERT_TRUE(
      Connect()->RunScript("UPDATE definitions SET content = 'x'").ok());
  EXPECT_TRUE(absl::IsDataLoss(
      Open().value()->BeginSnapshot().value()->ReadDefinition(1).status()));
}

TEST_F(SqliteTest, ReadersOpenNoFileAfterStartup) {
  const auto count_descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"),
                         {});
  };
  const auto store = OpenSqliteStore(directory_.path(), 3).value();
  const auto at_start = count_descriptors();
  for (const auto& snapshot :
       {store->BeginSnapshot(), store->BeginSnapshot(), store->BeginSnapshot()})
    EXPECT_EQ(snapshot.value()->FindWorld("home").value(), std::nullopt);
  EXPECT_EQ(count_descriptors(), at_start);
}

TEST_F(SqliteTest, DropsStagingWorldsAtStartup) {
  SaveWorld({.id = 1});
  const auto store = Open().value();
  const auto transaction = store->BeginTransaction().value();
  GarbageCursor cursor;
  EXPECT_FALSE(transaction->CollectGarbage(Time(), cursor).value());
  EXPECT_EQ(transaction->LockWorld(1).value(), std::nullopt);
  EXPECT_EQ(transaction->ReadChunk(1, {0, 0}).value(), std::nullopt);
}

}  // namespace
}  // namespace terrane::store
