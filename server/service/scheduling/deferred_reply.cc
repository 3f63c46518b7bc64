#include "server/service/scheduling/deferred_reply.h"

#include <atomic>
#include <string_view>
#include <utility>

namespace terrane {

struct DeferredReply::SharedState {
  std::unique_ptr<Stream> stream;  // Readable once `ready` is true.
  std::atomic<bool> ready = false;
};

class DeferredReply::DeferredStream final : public Stream {
 public:
  explicit DeferredStream(std::shared_ptr<SharedState> state)
      : state_(std::move(state)) {}

  PullResult Pull() override {
    return state_->ready ? state_->stream->Pull() : PullResult();
  }
  bool IsReadyForRequest() const override {
    return state_->ready && state_->stream->IsReadyForRequest();
  }
  void OnRequest(std::string_view request) override {
    state_->stream->OnRequest(request);
  }
  void OnHalfClose() override { state_->stream->OnHalfClose(); }

 private:
  std::shared_ptr<SharedState> state_;
};

std::unique_ptr<Stream> DeferredReply::CreateStream(CallContextPtr call) {
  call_ = std::move(call);
  state_ = std::make_shared<SharedState>();
  return std::make_unique<DeferredStream>(state_);
}

void DeferredReply::Complete(StreamOr stream) {
  state_->stream = UnwrapStream(std::move(stream));
  state_->ready = true;
  call_->Wake();
}

}  // namespace terrane
