#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"
#include "server/rpc/quota.h"
#include "server/rpc/stream.h"
#include "server/service/handlers/handlers.h"
#include "server/service/limits.h"
#include "server/service/scheduling/scheduler.h"
#include "server/service/worlds/backup_restorer.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/service/worlds/store_writer.h"

namespace terrane {
namespace {

// Accepts a fragment only after the previous one is stored, which bounds its
// memory.
class RestoreStream final : public Stream {
 public:
  RestoreStream(const RestoreWorldHandler& handler, CallContextPtr call,
                v1::RestoreWorldRequest first_request, Quota::Lease lease)
      : writer_(handler.writer),
        scheduler_(handler.scheduler),
        call_(std::move(call)),
        lease_(std::move(lease)),
        restorer_(std::make_shared<BackupRestorer>(
            handler.saved_worlds, std::move(*first_request.mutable_name()),
            handler.max_world_bytes)),
        step_(UnwrapStream(ProcessFragment(first_request.data()))) {}

  ~RestoreStream() override {
    writer_.Submit([restorer = restorer_] {
      // On an error, the store collects the staging world later.
      restorer->Abandon().IgnoreError();
    });
    writer_.CollectGarbage();
  }

  PullResult Pull() override {
    if (step_ == nullptr) return {};
    PullResult result = step_->Pull();
    if (finishing_ || result.kind != PullResult::Kind::kLastMessage)
      return result;
    step_.reset();
    return {};
  }

  bool IsReadyForRequest() const override { return step_ == nullptr; }

  void OnRequest(std::string_view bytes) override {
    v1::RestoreWorldRequest request;
    const absl::Status status =
        ParseRequest(bytes, kMaxRestoreRequestBytes, request);
    step_ =
        UnwrapStream(status.ok() ? ProcessFragment(request.data()) : status);
  }

  void OnHalfClose() override {
    finishing_ = true;
    step_ =
        UnwrapStream(writer_.Defer(call_, [restorer = restorer_]() -> StreamOr {
          v1::RestoreWorldResponse response;
          TERRANE_ASSIGN_OR_RETURN(*response.mutable_world(),
                                   restorer->Finish());
          return MakeReplyStream(response.SerializeAsString());
        }));
  }

 private:
  // Returns a stream that yields an empty message once `fragment` is stored.
  StreamOr ProcessFragment(std::string_view fragment) {
    restorer_->AddFragment(fragment);
    return scheduler_.Defer(
        Priority::kBulk, call_,
        [&writer = writer_, call = call_, restorer = restorer_]() -> StreamOr {
          TERRANE_ASSIGN_OR_RETURN(const bool validated,
                                   restorer->ValidateRecords());
          if (!validated) return nullptr;
          return writer.Defer(call, [restorer]() -> StreamOr {
            TERRANE_RETURN_IF_ERROR(restorer->StoreChunks());
            return MakeReplyStream("");
          });
        });
  }

  StoreWriter& writer_;
  Scheduler& scheduler_;
  CallContextPtr call_;
  Quota::Lease lease_;
  std::shared_ptr<BackupRestorer> restorer_;
  std::unique_ptr<Stream> step_;  // Null while waiting for the client.
  bool finishing_ = false;
};

}  // namespace

StreamOr RestoreWorldHandler::Handle(const CallContextPtr& call,
                                     Request request) const {
  TERRANE_RETURN_IF_ERROR(CheckWorldName(request.name()));
  TERRANE_ASSIGN_OR_RETURN(Quota::Lease lease, transfer_quota.Acquire(call));
  return std::make_unique<RestoreStream>(*this, call, std::move(request),
                                         std::move(lease));
}

}  // namespace terrane
