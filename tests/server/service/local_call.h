#ifndef TERRANE_TESTS_SERVER_SERVICE_LOCAL_CALL_H_
#define TERRANE_TESTS_SERVER_SERVICE_LOCAL_CALL_H_

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <string>
#include <utility>

#include "google/protobuf/message.h"
#include "server/base/mutex.h"
#include "server/rpc/call_context.h"
#include "server/rpc/method.h"
#include "server/rpc/principal.h"
#include "server/rpc/stream.h"
#include "server/service/service.h"

namespace terrane {

// A minimal in-process transport: one call, pulled on the calling thread.
class LocalCall {
 public:
  LocalCall(const Service& service, const std::string& method_name,
            const google::protobuf::Message& request, Principal principal = {})
      : context_(std::make_shared<BlockingCallContext>(std::move(principal))) {
    const auto method =
        std::ranges::find_if(service.methods(), [&](const Method& candidate) {
          return candidate.descriptor->name() == method_name;
        });
    stream_ =
        UnwrapStream(method->start(context_, request.SerializeAsString()));
  }
  LocalCall(const LocalCall&) = delete;
  ~LocalCall() { context_->MarkCancelled(); }

  // Does not block, so it may return kWait.
  Stream::PullResult Poll() { return stream_->Pull(); }

  Stream::PullResult Read() {
    while (true) {
      Stream::PullResult result = Poll();
      if (result.kind != Stream::PullResult::Kind::kWait) return result;
      context_->WaitForWake();
    }
  }

  // For a client-streaming call, after a Poll().
  bool IsReadyForRequest() const { return stream_->IsReadyForRequest(); }
  void Send(const std::string& request) { stream_->OnRequest(request); }

 private:
  struct BlockingCallContext final : CallContext {
    explicit BlockingCallContext(Principal principal)
        : CallContext(std::move(principal)) {}
    using CallContext::MarkCancelled;

    void Abort() override { MarkCancelled(); }
    void Wake() override {
      const MutexLock lock(mutex);
      woken = true;
      condition.notify_one();
    }
    void WaitForWake() {
      MutexLock lock(mutex);
      while (!woken) lock.Wait(condition);
      woken = false;
    }

    Mutex mutex;
    std::condition_variable condition;
    bool woken ABSL_GUARDED_BY(mutex) = false;
  };

  std::shared_ptr<BlockingCallContext> context_;
  std::unique_ptr<Stream> stream_;
};

}  // namespace terrane

#endif  // TERRANE_TESTS_SERVER_SERVICE_LOCAL_CALL_H_
