// Tests the service against a store whose commits are delayed, fail, or lose
// their result.

#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <semaphore>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "common/overload.h"
#include "common/status_macros.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/service.h"
#include "server/store/sqlite/sqlite_store.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "terrane/v1/edit_messages.pb.h"
#include "terrane/v1/saved_world_messages.pb.h"
#include "terrane/v1/token_messages.pb.h"
#include "terrane/v1/watch_messages.pb.h"
#include "tests/server/service/instrumented_store.h"
#include "tests/server/service/local_call.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

constexpr uint32_t kBarrel = 9;
constexpr uint32_t kFloor = 2;

v1::EditRequest MakeTileEdit(int x, uint32_t id) {
  v1::EditRequest request;
  request.mutable_world()->set_name("home");
  v1::TileEdit& tile = *request.add_tiles();
  tile.set_layer("ground");
  tile.set_x(x);
  tile.set_tile(id);
  return request;
}

// Adds 8 KiB objects to 64 chunks, and sets a tile.
v1::EditRequest MakeHeavyEdit() {
  v1::EditRequest request = MakeTileEdit(0, kBarrel);
  for (int i = 0; i < 2; ++i) {
    v1::ObjectEdit& object = *request.add_objects();
    object.set_kind("chest");
    object.mutable_area()->set_width(512);
    object.mutable_area()->set_height(512);
    object.set_data(std::string(8192, 'x'));
  }
  return request;
}

uint64_t ReadRevision(LocalCall& edit) {
  const Stream::PullResult result = edit.Read();
  EXPECT_EQ(result.status, absl::OkStatus());
  v1::EditResponse response;
  response.ParseFromString(result.message);
  return response.revision();
}

class StoreFaultsTest : public testing::Test {
 protected:
  StoreFaultsTest() {
    auto store = std::make_unique<store::InstrumentedStore>(
        store::OpenSqliteStore(directory_.path()).value());
    store_ = store.get();
    service_ = Service::Create({.threads = 1}, std::move(store)).value();
    world_id_ = CreateWorld("home");
    EXPECT_TRUE(StartCall("Edit", MakeTileEdit(0, kFloor))->Read().status.ok());
  }

  // Returns the world's id.
  std::string CreateWorld(const std::string& name) {
    v1::CreateWorldRequest request;
    request.set_name(name);
    request.mutable_source()->set_recipe("dungeon");
    request.mutable_source()->set_seed("1");
    v1::CreateWorldResponse response;
    response.ParseFromString(StartCall("CreateWorld", request)->Read().message);
    return response.world().id();
  }

  Principal MakeOwner() const {
    return {.role = Principal::Role::kOwner,
            .world_name = "home",
            .world_id = world_id_,
            .token_id = "owner"};
  }

  std::unique_ptr<LocalCall> StartCall(
      const std::string& method, const google::protobuf::Message& request) {
    return std::make_unique<LocalCall>(
        *service_, method, request, Principal{.role = Principal::Role::kAdmin});
  }

  // Returns the first tile of chunk (x, 0).
  absl::StatusOr<uint32_t> GetFirstTile(int x) {
    v1::GetChunkRequest request;
    request.mutable_world()->set_name("home");
    request.set_x(x);
    request.set_encoding(v1::ENCODING_NONE);
    const Stream::PullResult result = StartCall("GetChunk", request)->Read();
    TERRANE_RETURN_IF_ERROR(result.status);
    v1::GetChunkResponse response;
    response.ParseFromString(result.message);
    return static_cast<uint8_t>(response.chunk().tiles().at(0));
  }

  std::unique_ptr<LocalCall> StartBlockedEdit(const v1::EditRequest& request) {
    return StartBlockedCall("Edit", request);
  }

  // Starts a call, and returns once its commit is about to begin.
  std::unique_ptr<LocalCall> StartBlockedCall(
      const std::string& method, const google::protobuf::Message& request) {
    store_->OnNextCommit([this](store::Transaction& transaction) {
      commit_blocked_.release();
      resume_commit_.acquire();
      return transaction.Commit();
    });
    std::unique_ptr<LocalCall> call = StartCall(method, request);
    commit_blocked_.acquire();
    return call;
  }

  void LoseNextCommitResult() {
    store_->OnNextCommit([](store::Transaction& transaction) {
      EXPECT_TRUE(transaction.Commit().ok());
      return absl::UnavailableError("the connection was lost");
    });
  }

  TemporaryDirectory directory_;
  std::binary_semaphore commit_blocked_{0};
  std::binary_semaphore resume_commit_{0};
  store::InstrumentedStore* store_;
  std::unique_ptr<Service> service_;
  std::string world_id_;
};

TEST_F(StoreFaultsTest, UneditedChunksNeedNoStoreRead) {
  const int snapshot_count = store_->snapshot_count();
  for (int x = 1; x < 20; ++x) EXPECT_TRUE(GetFirstTile(x).ok());
  EXPECT_EQ(store_->snapshot_count(), snapshot_count);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(GetFirstTile(0).value(), kFloor);
  EXPECT_EQ(store_->snapshot_count(), snapshot_count + 1);
}

TEST_F(StoreFaultsTest, EditIsNeitherVisibleNorAcknowledgedBeforeItsCommit) {
  const auto edit = StartBlockedEdit(MakeTileEdit(0, kBarrel));
  EXPECT_EQ(GetFirstTile(0).value(), kFloor);
  EXPECT_EQ(edit->Poll().kind, Stream::PullResult::Kind::kWait);
  resume_commit_.release();
  EXPECT_TRUE(edit->Read().status.ok());
  EXPECT_EQ(GetFirstTile(0).value(), kBarrel);
}

TEST_F(StoreFaultsTest, QueuedEditsAreBoundedAndShareCommits) {
  const auto first = StartBlockedEdit(MakeTileEdit(0, kBarrel));
  const int commit_count = store_->commit_count();
  std::vector<std::unique_ptr<LocalCall>> queued;
  absl::Status rejection;
  while (rejection.ok() && queued.size() < 20'000) {
    queued.push_back(StartCall("Edit", MakeTileEdit(1, kBarrel)));
    rejection = queued.back()->Poll().status;
  }
  queued.pop_back();
  resume_commit_.release();
  EXPECT_TRUE(GetRetryDelay(rejection).has_value()) << rejection;
  EXPECT_GT(queued.size(), 8000);
  uint64_t revision = 2;
  for (const auto& call : queued) EXPECT_EQ(ReadRevision(*call), ++revision);
  EXPECT_GT(store_->commit_count(), commit_count + 1);
  EXPECT_LT(store_->commit_count(), commit_count + (std::ssize(queued) / 4));
  EXPECT_TRUE(StartCall("Edit", MakeTileEdit(2, kBarrel))->Read().status.ok());
}

TEST_F(StoreFaultsTest, EditOvertakesTheBacklogOfAnotherAccount) {
  const auto first = StartBlockedEdit(MakeTileEdit(0, kBarrel));
  std::vector<std::unique_ptr<LocalCall>> flood(2000);
  for (auto& call : flood) call = StartCall("Edit", MakeTileEdit(1, kBarrel));
  LocalCall player(*service_, "Edit", MakeTileEdit(2, kBarrel), MakeOwner());
  resume_commit_.release();
  EXPECT_LT(ReadRevision(player), 100);
}

TEST_F(StoreFaultsTest, QueuedEditOfACancelledCallIsDiscarded) {
  const auto first = StartBlockedEdit(MakeTileEdit(0, kBarrel));
  StartCall("Edit", MakeTileEdit(1, kBarrel)).reset();
  const auto last = StartCall("Edit", MakeTileEdit(2, kBarrel));
  resume_commit_.release();
  EXPECT_EQ(ReadRevision(*last), 3);
}

TEST_F(StoreFaultsTest, WritesQueuedBehindARevocationAreRejected) {
  v1::RevokeTokensRequest revocation;
  revocation.set_name("home");
  revocation.set_all(true);
  v1::DeleteWorldRequest deletion;
  deletion.set_name("home");
  const auto revoking = StartBlockedCall("RevokeTokens", revocation);
  LocalCall edit(*service_, "Edit", MakeTileEdit(0, kBarrel), MakeOwner());
  LocalCall deleting(*service_, "DeleteWorld", deletion, MakeOwner());
  resume_commit_.release();
  EXPECT_TRUE(absl::IsUnauthenticated(edit.Read().status));
  EXPECT_TRUE(absl::IsUnauthenticated(deleting.Read().status));
  EXPECT_EQ(GetFirstTile(0).value(), kFloor);
}

TEST_F(StoreFaultsTest, HeavyEditIsPreparedWhileOtherWorldsCommit) {
  CreateWorld("other");
  v1::EditRequest other_edit = MakeTileEdit(0, kBarrel);
  other_edit.mutable_world()->set_name("other");
  EXPECT_EQ(ReadRevision(*StartCall("Edit", other_edit)), 1);
  store_->OnNextSnapshot([this] {
    commit_blocked_.release();
    resume_commit_.acquire();
  });
  const auto heavy = StartCall("Edit", MakeHeavyEdit());
  commit_blocked_.acquire();
  const auto second_heavy = StartCall("Edit", MakeHeavyEdit());
  LocalCall same_world(*service_, "Edit", MakeTileEdit(0, kBarrel),
                       MakeOwner());
  EXPECT_EQ(ReadRevision(*StartCall("Edit", other_edit)), 2);
  resume_commit_.release();
  EXPECT_EQ(ReadRevision(*heavy), 2);
  EXPECT_EQ(ReadRevision(same_world), 3);
  EXPECT_EQ(ReadRevision(*second_heavy), 4);
}

TEST_F(StoreFaultsTest, HeavyEditWithALostResultIsAppliedOnce) {
  v1::EditRequest edit = MakeHeavyEdit();
  edit.set_request_id("once");
  // The first commit is that of the group that finds the edit to be heavy.
  store_->OnNextCommit([this](store::Transaction& transaction) {
    LoseNextCommitResult();
    return transaction.Commit();
  });
  EXPECT_TRUE(absl::IsUnavailable(StartCall("Edit", edit)->Read().status));
  EXPECT_EQ(GetFirstTile(0).value(), kBarrel);
  EXPECT_EQ(ReadRevision(*StartCall("Edit", edit)), 2);
}

TEST_F(StoreFaultsTest, FailedCommitChangesNothing) {
  store_->OnNextCommit(
      [](store::Transaction&) { return absl::UnavailableError("no disk"); });
  EXPECT_FALSE(StartCall("Edit", MakeTileEdit(0, kBarrel))->Read().status.ok());
  EXPECT_EQ(GetFirstTile(0).value(), kFloor);
}

TEST_F(StoreFaultsTest, CommitWithALostResultReachesReadersAndSubscribers) {
  v1::WatchRequest watch_request;
  watch_request.mutable_start()->mutable_world()->set_name("home");
  watch_request.mutable_look()->add_views();
  const auto watch = StartCall("Watch", watch_request);
  const auto wait_for_revision = [&](uint64_t revision) {
    v1::WatchResponse response;
    while (response.chunks().empty())
      ASSERT_TRUE(response.ParseFromString(watch->Read().message));
    EXPECT_EQ(response.chunks(0).revision(), revision);
  };
  wait_for_revision(1);
  EXPECT_EQ(GetFirstTile(0).value(), kFloor);

  v1::EditRequest edit = MakeTileEdit(0, kBarrel);
  edit.set_request_id("once");
  LoseNextCommitResult();
  EXPECT_TRUE(absl::IsUnavailable(StartCall("Edit", edit)->Read().status));
  EXPECT_EQ(GetFirstTile(0).value(), kBarrel);
  wait_for_revision(2);
  v1::EditResponse retried;
  retried.ParseFromString(StartCall("Edit", edit)->Read().message);
  EXPECT_EQ(retried.revision(), 2);
}

TEST_F(StoreFaultsTest, DeleteWithALostResultClosesTheWorld) {
  v1::DeleteWorldRequest request;
  request.set_name("home");
  LoseNextCommitResult();
  EXPECT_TRUE(
      absl::IsUnavailable(StartCall("DeleteWorld", request)->Read().status));
  EXPECT_TRUE(absl::IsNotFound(GetFirstTile(1).status()));
}

}  // namespace
}  // namespace terrane
