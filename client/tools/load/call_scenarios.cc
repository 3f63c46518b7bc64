#include "client/tools/load/call_scenarios.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "client/cpp/client.h"
#include "client/tools/load/event_loop.h"
#include "client/tools/load/request_generator.h"
#include "common/format.h"
#include "common/overload.h"
#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane::client {
namespace {

using Stub = v1::ChunkService::Stub;

// Calls in flight on each connection.
constexpr int kStreamsInFlight = 2;
constexpr int kUnaryCallsInFlight = 64;
constexpr int kEditsInFlight = 256;

// One call in flight.
struct CallSlot {
  enum class State : uint8_t { kStarting, kReading, kFinishing };

  CallSlot(const Client& slot_client, Stub& slot_stub)
      : client(slot_client), stub(slot_stub) {}

  const Client& client;
  Stub& stub;
  LoadEventLoop::Handler advance;
  std::optional<grpc::ClientContext> context;
  std::unique_ptr<grpc::ClientAsyncReader<v1::GetChunksResponse>> reader;
  State state = State::kFinishing;
  v1::GetChunksResponse batch;
  v1::GetChunkResponse single;
  v1::EditResponse edited;
  grpc::Status status;
  absl::Status validation_status;
  int64_t expected_chunk_count = 0;
  Clock::time_point started;
};

// Makes calls until the duration or the chunk count is reached: at
// `options.rate`, or whenever a slot is free if that is 0.
class CallScenario {
 public:
  CallScenario(const LoadOptions& options, const v1::World& world,
               RequestGenerator& requests)
      : options_(options),
        world_(world),
        requests_(requests),
        loop_(report_, *options.interrupted) {}

  void AddConnection(const Client& client) {
    Stub& stub = stubs_.emplace_back(client.channel());
    int slots = is_streaming() ? kStreamsInFlight : kUnaryCallsInFlight;
    if (makes_edits()) slots = kEditsInFlight;
    if (options_.scenario == Scenario::kIdle) slots = slots_.empty() ? 1 : 0;
    for (int i = 0; i < slots; ++i) {
      CallSlot& slot = slots_.emplace_back(client, stub);
      slot.advance = [this, &slot](bool ok) { Advance(slot, ok); };
    }
  }

  LoadReport Run() {
    // Shuffle, so that a low rate is also spread over all connections.
    for (CallSlot& slot : slots_) free_slots_.push_back(&slot);
    std::ranges::shuffle(free_slots_, random_);
    loop_.StartMeasuring();
    started_ = Clock::now();
    end_ = started_ + LoadEventLoop::ToDuration(options_.seconds);
    if (options_.rate > 0) ScheduleNext();
    StartCalls();
    const auto idle = [&] { return free_slots_.size() == slots_.size(); };
    if (!loop_.RunUntil([&] { return idle() && !HasMoreCalls(); },
                        end_ + LoadEventLoop::kCompletionTimeout)) {
      report_.RecordError(loop_.GetIncompleteRunError());
    }
    loop_.StopMeasuring();
    stopped_ = true;
    for (CallSlot& slot : slots_) {
      if (slot.context) slot.context->TryCancel();
    }
    loop_.DrainUntil([&] { return in_flight_ == 0; });
    return report_;
  }

 private:
  bool is_streaming() const {
    return options_.scenario == Scenario::kCold ||
           options_.scenario == Scenario::kHot;
  }

  bool makes_edits() const { return options_.scenario == Scenario::kEdits; }

  Clock::time_point GetDueTime(int64_t call) const {
    return started_ + LoadEventLoop::ToDuration(call / options_.rate);
  }

  // A call that is due before `end_` is made however late, so that its latency
  // is recorded.
  bool HasMoreCalls() const {
    return !stopped_ && requested_chunk_count_ < options_.chunks &&
           (options_.rate > 0 ? GetDueTime(calls_started_) : Clock::now()) <
               end_;
  }

  void ScheduleNext() {
    loop_.ScheduleAt(GetDueTime(calls_due_), [this](Clock::time_point) {
      if (GetDueTime(++calls_due_) < end_) ScheduleNext();
      StartCalls();
    });
  }

  void StartCalls() {
    while (!free_slots_.empty() && HasMoreCalls() &&
           (options_.rate == 0 || calls_started_ < calls_due_)) {
      CallSlot& slot = *free_slots_.front();
      free_slots_.pop_front();
      if (options_.rate > 0) {
        StartCall(slot, std::min(GetDueTime(calls_started_), Clock::now()));
      } else if (options_.scenario == Scenario::kIdle) {
        const double delay = std::uniform_real_distribution(1.0, 3.0)(random_);
        loop_.ScheduleAt(
            Clock::now() + LoadEventLoop::ToDuration(delay),
            [this, &slot](auto) { StartCall(slot, Clock::now()); });
      } else {
        StartCall(slot, Clock::now());
      }
    }
  }

  void StartCall(CallSlot& slot, Clock::time_point due) {
    grpc::ClientContext* const context = &slot.context.emplace();
    slot.client.Authorize(*context);
    slot.started = due;
    if (is_streaming()) {
      const v1::GetChunksRequest request =
          options_.scenario == Scenario::kCold
              ? requests_.MakeColdBlockRequest()
              : requests_.hot_block();
      slot.expected_chunk_count = int64_t{request.width()} * request.height();
      slot.state = CallSlot::State::kStarting;
      slot.reader = slot.stub.AsyncGetChunks(context, request, loop_.queue(),
                                             &slot.advance);
    } else if (makes_edits()) {
      slot.expected_chunk_count = 1;
      slot.stub.AsyncEdit(context, requests_.MakeEditRequest(), loop_.queue())
          ->Finish(&slot.edited, &slot.status, &slot.advance);
    } else {
      const v1::GetChunkRequest request = options_.scenario == Scenario::kSeeds
                                              ? requests_.MakeNewSeedRequest()
                                              : requests_.MakeHotChunkRequest();
      slot.expected_chunk_count = 1;
      slot.stub.AsyncGetChunk(context, request, loop_.queue())
          ->Finish(&slot.single, &slot.status, &slot.advance);
    }
    requested_chunk_count_ += slot.expected_chunk_count;
    ++calls_started_;
    ++in_flight_;
  }

  void Advance(CallSlot& slot, bool ok) {
    if (slot.state == CallSlot::State::kFinishing) {
      EndCall(slot);
      StartCalls();
    } else if (!ok) {
      slot.state = CallSlot::State::kFinishing;
      slot.reader->Finish(&slot.status, &slot.advance);
    } else {
      if (slot.state == CallSlot::State::kReading) {
        for (const v1::Chunk& chunk : slot.batch.chunks())
          RecordChunk(slot, chunk);
      }
      slot.state = CallSlot::State::kReading;
      slot.reader->Read(&slot.batch, &slot.advance);
    }
  }

  void RecordChunk(CallSlot& slot, const v1::Chunk& chunk) {
    slot.validation_status.Update(report_.RecordChunk(world_, chunk));
    --slot.expected_chunk_count;
  }

  void EndCall(CallSlot& slot) {
    const bool rejected =
        slot.status.error_code() == grpc::StatusCode::RESOURCE_EXHAUSTED ||
        GetRetryDelay(FromGrpcStatus(slot.status, *slot.context));
    (rejected ? report_.rejections : report_.calls)
        .Add(Clock::now() - slot.started);
    if (makes_edits() && slot.status.ok()) {
      report_.chunks += std::exchange(slot.expected_chunk_count, 0);
    } else if (!is_streaming() && slot.status.ok()) {
      RecordChunk(slot, slot.single.chunk());
    }
    absl::Status outcome = FromGrpcStatus(slot.status);
    outcome.Update(std::exchange(slot.validation_status, absl::OkStatus()));
    if (outcome.ok() && slot.expected_chunk_count != 0) {
      outcome = absl::DataLossError(Format(
          "a stream ended with {} chunks missing", slot.expected_chunk_count));
    }
    if (!stopped_) report_.RecordError(outcome);
    slot.reader.reset();  // Allocated in the call's arena.
    slot.context.reset();
    --in_flight_;
    free_slots_.push_back(&slot);
  }

  const LoadOptions& options_;
  const v1::World& world_;
  RequestGenerator& requests_;
  std::minstd_rand random_;
  LoadReport report_;
  LoadEventLoop loop_;
  std::deque<Stub> stubs_;
  std::deque<CallSlot> slots_;
  std::deque<CallSlot*> free_slots_;
  Clock::time_point started_;
  Clock::time_point end_;
  int64_t calls_due_ = 0;
  int64_t calls_started_ = 0;
  int64_t requested_chunk_count_ = 0;
  int in_flight_ = 0;
  bool stopped_ = false;
};

}  // namespace

absl::StatusOr<LoadReport> RunCallScenario(const v1::WorldRef& ref,
                                           const LoadOptions& options) {
  // DescribeWorld opens each connection before the measurement starts.
  std::vector<Client> clients;
  absl::StatusOr<v1::World> world;
  for (int i = 0; i < options.connections; ++i) {
    world = clients.emplace_back(Client::Connect(options.server, options.token))
                .DescribeWorld(ref);
    if (!world.ok()) break;
  }
  if (!world.ok()) return world.status();

  RequestGenerator requests(ref, *world);
  if (options.scenario != Scenario::kCold &&
      options.scenario != Scenario::kSeeds) {
    absl::Status warmed = clients.front().GetChunks(
        options.scenario == Scenario::kEdits ? requests.edited_block()
                                             : requests.hot_block(),
        [](const v1::Chunk&) { return absl::OkStatus(); });
    if (!warmed.ok()) return warmed;
  }
  CallScenario run(options, *world, requests);
  for (const Client& client : clients) run.AddConnection(client);
  return run.Run();
}

}  // namespace terrane::client
