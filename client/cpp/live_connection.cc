#include "client/cpp/live_connection.h"

#include <utility>

#include "grpcpp/channel.h"
#include "terrane/v1/chunk_service.grpc.pb.h"

namespace terrane::client {

// An operation's completion queue tag is the address of its output field.
struct LiveConnection::Calls {
  explicit Calls(Client base_client)
      : client(std::move(base_client)), stub(client.channel()) {}

  Client client;
  v1::WorldRef world;
  v1::ChunkService::Stub stub;
  grpc::CompletionQueue queue;
  grpc::Status status;

  grpc::ClientContext describe_context;
  v1::DescribeWorldResponse described;

  grpc::ClientContext watch_context;
  std::unique_ptr<
      grpc::ClientAsyncReaderWriter<v1::WatchRequest, v1::WatchResponse>>
      stream;
  v1::WatchResponse response;
  bool writable = false;
  bool read_needed = false;
  bool finishing = false;

  std::optional<grpc::ClientContext> edit_context;
  v1::EditResponse edited;
  grpc::Status edit_status;
  absl::Status edit_error;  // From `edit_status` and its context.
};

LiveConnection::LiveConnection(Client client, const v1::WorldRef& world)
    : calls_(std::make_unique<Calls>(std::move(client))) {
  Calls& calls = *calls_;
  v1::DescribeWorldRequest request;
  *request.mutable_world() = world;
  calls.world = world;
  calls.client.Authorize(calls.describe_context);
  AddRoutingHeader(world, calls.describe_context);
  calls.stub.AsyncDescribeWorld(&calls.describe_context, request, &calls.queue)
      ->Finish(&calls.described, &calls.status, &calls.described);
}

LiveConnection::~LiveConnection() {
  calls_->describe_context.TryCancel();
  calls_->watch_context.TryCancel();
  if (calls_->edit_context) calls_->edit_context->TryCancel();
  calls_->queue.Shutdown();
  void* tag = nullptr;
  for (bool ok = false; calls_->queue.Next(&tag, &ok);) {
  }
}

std::optional<LiveConnection::Event> LiveConnection::WaitForEvent(
    std::chrono::nanoseconds max_wait) {
  Calls& calls = *calls_;
  // gRPC rounds every deadline except the infinite past up to a millisecond.
  auto deadline = gpr_inf_past(GPR_CLOCK_MONOTONIC);
  if (max_wait.count() > 0)
    deadline = gpr_time_from_nanos(max_wait.count(), GPR_TIMESPAN);
  while (true) {
    if (std::exchange(calls.read_needed, false))
      calls.stream->Read(&calls.response, &calls.response);
    void* tag = nullptr;
    bool ok = false;
    if (calls.queue.AsyncNext(&tag, &ok, deadline) !=
        grpc::CompletionQueue::GOT_EVENT)
      return std::nullopt;
    if (const std::optional<Event> event = HandleEvent(tag, ok)) return event;
    // Do not block again: the event may have made the stream writable.
    deadline = gpr_inf_past(GPR_CLOCK_MONOTONIC);
  }
}

std::optional<LiveConnection::Event> LiveConnection::HandleEvent(
    const void* tag, bool ok) {
  Calls& calls = *calls_;
  if (tag == &calls.described) {
    if (!calls.status.ok()) return Event::kEnded;
    calls.client.Authorize(calls.watch_context);
    AddRoutingHeader(calls.world, calls.watch_context);
    calls.stream = calls.stub.AsyncWatch(&calls.watch_context, &calls.queue,
                                         &calls.writable);
    calls.read_needed = true;
    return Event::kDescribed;
  }
  if (tag == &calls.edited) {
    calls.edit_error = FromGrpcStatus(calls.edit_status, *calls.edit_context);
    calls.edit_context.reset();
    return Event::kEdited;
  }
  if (tag == &calls.status) return Event::kEnded;
  if (tag == &calls.writable) {
    calls.writable = ok;
  } else if (ok) {
    calls.read_needed = true;
    return Event::kResponse;
  } else {
    calls.finishing = true;
    calls.stream->Finish(&calls.status, &calls.status);
  }
  return std::nullopt;
}

bool LiveConnection::can_write() const {
  return calls_->writable && !calls_->finishing;
}

void LiveConnection::Write(const v1::WatchRequest& request) {
  calls_->writable = false;
  calls_->stream->Write(request, &calls_->writable);
}

bool LiveConnection::can_edit() const { return !calls_->edit_context; }

void LiveConnection::Edit(const v1::EditRequest& request) {
  Calls& calls = *calls_;
  calls.client.Authorize(calls.edit_context.emplace());
  AddRoutingHeader(calls.world, *calls.edit_context);
  calls.stub.AsyncEdit(&*calls.edit_context, request, &calls.queue)
      ->Finish(&calls.edited, &calls.edit_status, &calls.edited);
}

const v1::World& LiveConnection::world() const {
  return calls_->described.world();
}

const v1::WatchResponse& LiveConnection::response() const {
  return calls_->response;
}

absl::StatusOr<v1::EditResponse> LiveConnection::edit_result() const {
  if (calls_->edit_status.ok()) return calls_->edited;
  return calls_->edit_error;
}

absl::Status LiveConnection::status() const {
  return calls_->status.ok()
             ? absl::UnavailableError("the server ended the stream")
             : FromGrpcStatus(calls_->status, calls_->stream
                                                  ? calls_->watch_context
                                                  : calls_->describe_context);
}

}  // namespace terrane::client
