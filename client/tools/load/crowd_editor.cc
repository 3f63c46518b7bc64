#include "client/tools/load/crowd_editor.h"

#include "client/cpp/areas.h"
#include "client/tools/load/request_generator.h"
#include "common/format.h"

namespace terrane::client {
namespace {

// Bounds memory: further edits are recorded as errors.
constexpr size_t kMaxCallsInFlight = 4096;

}  // namespace

CrowdEditor::CrowdEditor(PlayerTestContext& test_context,
                         std::span<const Client> clients, double rate)
    : test_context_(test_context), clients_(clients), rate_(rate) {
  if (rate_ == 0) return;
  test_context_.on_revision = [this](uint64_t from, uint64_t to) {
    for (uint64_t revision = from + 1; revision <= to; ++revision) {
      ++undelivered_[revision].players;
      RecordIfDelivered(revision);
    }
  };
  Schedule(0);
}

void CrowdEditor::Cancel() {
  cancelled_ = true;
  for (Call& call : calls_) call.context.TryCancel();
}

void CrowdEditor::Schedule(int64_t edit_index) {
  const auto when =
      test_context_.start + LoadEventLoop::ToDuration(edit_index / rate_);
  if (when >= test_context_.end) return;
  test_context_.loop.ScheduleAt(when,
                                [this, edit_index](Clock::time_point due) {
                                  Send(edit_index, due);
                                  Schedule(edit_index + 1);
                                });
}

void CrowdEditor::Send(int64_t edit_index, Clock::time_point due) {
  if (calls_.size() >= kMaxCallsInFlight) {
    test_context_.report.RecordError(absl::DeadlineExceededError(Format(
        "the server is too slow: {} edits are in flight", calls_.size())));
    return;
  }
  const v1::World& world = test_context_.world;
  const v1::EditRequest request = MakeRandomEdit(
      test_context_.ref, world,
      ToChunkCoordinate(world.spawn().x(), world.chunk_width()),
      ToChunkCoordinate(world.spawn().y(), world.chunk_height()), random_);

  const auto call = calls_.emplace(calls_.end());
  call->on_finish = [this, call, due](bool) {
    if (call->status.ok()) {
      undelivered_[call->response.revision()].due = due;
      RecordIfDelivered(call->response.revision());
    } else if (!cancelled_) {
      test_context_.report.RecordError(FromGrpcStatus(call->status));
    }
    calls_.erase(call);  // Destroys this closure, so it must be last.
  };
  const Client& client = clients_[edit_index % clients_.size()];
  client.Authorize(call->context);
  v1::ChunkService::Stub(client.channel())
      .AsyncEdit(&call->context, request, test_context_.loop.queue())
      ->Finish(&call->response, &call->status, &call->on_finish);
}

void CrowdEditor::RecordIfDelivered(uint64_t revision) {
  const Progress& progress = undelivered_[revision];
  if (!progress.due || progress.players < clients_.size()) return;
  test_context_.report.edits.Add(Clock::now() - *progress.due);
  undelivered_.erase(revision);
}

}  // namespace terrane::client
