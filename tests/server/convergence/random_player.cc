#include "tests/server/convergence/random_player.h"

#include <memory>

#include "absl/status/status.h"
#include "client/cpp/areas.h"
#include "gtest/gtest.h"
#include "server/rpc/stream.h"
#include "server/service/service.h"
#include "tests/server/convergence/world_model.h"

namespace terrane {
namespace {

using client::Focus;
using client::LiveChunk;
using Kind = Stream::PullResult::Kind;

// Most players stay within this many tiles of the origin, so that their views
// overlap.
constexpr int32_t kClusterRadius = 200;

}  // namespace

RandomPlayer::RandomPlayer(const Service& service, v1::WorldRef ref,
                           v1::World world,
                           std::filesystem::path cache_directory, uint64_t seed)
    : service_(service),
      ref_(std::move(ref)),
      world_(std::move(world)),
      cache_directory_(std::move(cache_directory)),
      rng_(seed) {
  Teleport();
  RestartClient();
}

int32_t RandomPlayer::GetRandomInRange(int32_t min, int32_t max) {
  return std::uniform_int_distribution(min, max)(rng_);
}

void RandomPlayer::PerformRandomAction() {
  if (ChooseOneIn(3)) PollEdit();
  if (!edit_call_ && ChooseOneIn(6)) StartEdit();
  if (edit_call_ && ChooseOneIn(60)) {
    CountEvent("retried edit");
    edit_call_.emplace(service_, "Edit", edit_, kAdminPrincipal);
  }
  if (stalled_steps_ > 0) {
    --stalled_steps_;
    return;
  }
  if (ChooseOneIn(150)) {
    CountEvent("stall");
    stalled_steps_ = GetRandomInRange(10, 150);
  }
  if (ChooseOneIn(8)) Walk();
  if (ChooseOneIn(80)) Teleport();
  if (ChooseOneIn(120)) Reconnect();
  if (ChooseOneIn(400)) RestartClient();
  watch_state_->Follow(focuses_);
  ExchangeMessages(/*with_delays=*/true);
}

void RandomPlayer::ExchangePending() {
  PollEdit();
  ExchangeMessages(/*with_delays=*/false);
}

bool RandomPlayer::IsIdle() const {
  return !edit_call_ && requests_.empty() && responses_.empty() &&
         watch_state_->complete();
}

void RandomPlayer::RestartClient() {
  watch_state_.reset();
  const auto record_observation = [this](const LiveChunk& chunk,
                                         const auto&...) {
    event_log_.observations.push_back(
        {chunk.key, chunk.revision, ComputeDigest(chunk)});
  };
  std::unique_ptr<client::DiskChunkCache> disk_cache;
  if (!cache_directory_.empty())
    disk_cache =
        client::DiskChunkCache::Open(cache_directory_, 200 << 10, ref_).value();
  watch_state_.emplace(client::ChunkCallbacks{.on_chunk = record_observation,
                                              .on_change = record_observation},
                       std::move(disk_cache));
  Reconnect();
}

void RandomPlayer::Reconnect() {
  CountEvent("connection");
  requests_.clear();
  responses_.clear();
  watch_state_->Restart(world_);
  watch_state_->Follow(focuses_);
  v1::WatchRequest first = watch_state_->TakeNextRequest().value();
  v1::WatchStart& start = *first.mutable_start();
  *start.mutable_world() = ref_;
  start.set_encoding(ChooseOneIn(6) ? v1::ENCODING_NONE : v1::ENCODING_ZSTD);
  start.set_window_bytes(ChooseOneIn(3) ? 0 : GetRandomInRange(1024, 20'000));
  start.set_max_message_bytes(ChooseOneIn(2) ? 0
                                             : GetRandomInRange(1024, 5000));
  watch_.emplace(service_, "Watch", first, kAdminPrincipal);
}

void RandomPlayer::Teleport() {
  CountEvent("teleport");
  focuses_.resize(ChooseOneIn(4) ? GetRandomInRange(2, 3) : 1);
  for (Focus& focus : focuses_) {
    const int32_t radius = ChooseOneIn(4) ? 1'000'000 : kClusterRadius;
    focus = {GetRandomInRange(-radius, radius),
             GetRandomInRange(-radius, radius),
             static_cast<uint32_t>(GetRandomInRange(0, 2))};
  }
}

void RandomPlayer::Walk() {
  for (Focus& focus : focuses_) {
    focus.x += GetRandomInRange(-50, 50);
    focus.y += GetRandomInRange(-50, 50);
  }
}

void RandomPlayer::ExchangeMessages(bool with_delays) {
  const auto should_continue = [&] { return !with_delays || !ChooseOneIn(3); };
  if (const auto request = watch_state_->TakeNextRequest())
    requests_.push_back(request->SerializeAsString());
  while (should_continue()) {
    Stream::PullResult result = watch_->Poll();
    ASSERT_NE(result.kind, Kind::kEnd) << result.status;
    if (result.kind == Kind::kMessage) {
      responses_.push_back(std::move(result.message));
    } else if (requests_.empty() || !watch_->IsReadyForRequest()) {
      break;
    }
    if (!requests_.empty() && watch_->IsReadyForRequest() &&
        should_continue()) {
      watch_->Send(requests_.front());
      requests_.pop_front();
    }
  }
  for (; !responses_.empty() && should_continue(); responses_.pop_front()) {
    v1::WatchResponse response;
    ASSERT_TRUE(response.ParseFromString(responses_.front()));
    HandleResponse(response);
  }
}

void RandomPlayer::HandleResponse(const v1::WatchResponse& response) {
  for (const v1::Chunk& chunk : response.chunks()) {
    if (chunk.tiles().empty()) {
      CountEvent("known chunk");
    } else if (watch_state_->chunks().contains({chunk.x(), chunk.y()})) {
      CountEvent("replaced chunk");
    }
  }
  event_log_.counts["patch"] += response.patches_size();
  EXPECT_EQ(watch_state_->Apply(response), absl::OkStatus());
}

void RandomPlayer::StartEdit() {
  edit_.Clear();
  *edit_.mutable_world() = ref_;
  edit_.set_request_id(std::to_string(rng_()));
  // Edit at a corner of four chunks: the nearest one, or the origin, where
  // edits conflict.
  const int32_t side = world_.chunk_width();
  Focus corner;
  if (!ChooseOneIn(3)) {
    corner = {client::ToChunkCoordinate(focuses_[0].x, side) * side,
              client::ToChunkCoordinate(focuses_[0].y, side) * side};
  }
  const int tiles = ChooseOneIn(30) ? 300 : GetRandomInRange(0, 3);
  for (int i = 0; i < tiles; ++i) AddTileEdit(corner, edit_);
  if (tiles > 0 && ChooseOneIn(2)) {
    v1::TileEdit& tile = *edit_.mutable_tiles(0);
    tile.set_layer(world_.layers(0).name());
    tile.set_tile(world_.layers(0).tiles(0).id());
    tile.set_expect(watch_state_->TileAt(0, tile.x(), tile.y()).value_or(0));
  }
  if (tiles == 0 || ChooseOneIn(3)) AddObjectEdit(corner, edit_);
  edit_call_.emplace(service_, "Edit", edit_, kAdminPrincipal);
}

void RandomPlayer::AddTileEdit(Focus corner, v1::EditRequest& edit) {
  const v1::Layer& layer =
      world_.layers(GetRandomInRange(0, world_.layers_size() - 1));
  v1::TileEdit& tile = *edit.add_tiles();
  tile.set_layer(layer.name());
  tile.set_x(corner.x + GetRandomInRange(-3, 2));
  tile.set_y(corner.y + GetRandomInRange(-3, 2));
  tile.set_tile(layer.tiles(GetRandomInRange(0, layer.tiles_size() - 1)).id());
}

void RandomPlayer::AddObjectEdit(Focus corner, v1::EditRequest& edit) {
  const std::vector<v1::Object> nearby = watch_state_->ObjectsIn(
      client::MakeArea(corner.x - 40, corner.y - 40, 80, 80));
  v1::ObjectEdit& object = *edit.add_objects();
  if (nearby.empty() || ChooseOneIn(4)) {
    object.set_kind(world_.object_kinds(0).name());
  } else {
    const v1::Object& old = nearby[GetRandomInRange(0, std::ssize(nearby) - 1)];
    CountEvent(old.revision() == 0 ? "edit of a generated object"
                                   : "edit of an edited object");
    object.set_id(old.id());
    object.mutable_at()->set_x(old.x());
    object.mutable_at()->set_y(old.y());
    if (ChooseOneIn(2)) object.set_expect(old.revision());
    object.set_remove(ChooseOneIn(2));
    if (object.remove()) return;
  }
  object.set_data(
      std::string(GetRandomInRange(0, ChooseOneIn(10) ? 1500 : 20), 'x'));
  if (object.id() != 0 && ChooseOneIn(2)) return;
  const int32_t x = corner.x + GetRandomInRange(-10, 5);
  const int32_t y = corner.y + GetRandomInRange(-10, 5);
  const int32_t width = GetRandomInRange(1, 8);
  *object.mutable_area() =
      client::MakeArea(x, y, width, GetRandomInRange(1, 8));
}

void RandomPlayer::PollEdit() {
  if (!edit_call_) return;
  const Stream::PullResult result = edit_call_->Poll();
  if (result.kind == Kind::kWait) return;
  edit_call_.reset();
  if (result.kind == Kind::kEnd) {
    CountEvent("rejected edit");
    EXPECT_TRUE(absl::IsAborted(result.status) ||
                absl::IsNotFound(result.status))
        << result.status;
    return;
  }
  CountEvent("accepted edit");
  v1::EditResponse response;
  ASSERT_TRUE(response.ParseFromString(result.message));
  event_log_.accepted.emplace_back(edit_, response);
}

}  // namespace terrane
