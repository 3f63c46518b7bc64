#ifndef TERRANE_SERVER_SERVICE_SCHEDULING_DEFERRED_REPLY_H_
#define TERRANE_SERVER_SERVICE_SCHEDULING_DEFERRED_REPLY_H_

#include <memory>

#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"

namespace terrane {

// Passes a call's stream to its transport from the thread that produces it.
class DeferredReply {
 public:
  // Returns a stream that yields kWait until Complete(), and then forwards to
  // the stream passed to it.
  std::unique_ptr<Stream> CreateStream(CallContextPtr call);

  const CallContextPtr& call() const { return call_; }

  // Must be called once, after CreateStream().
  void Complete(StreamOr stream);

 private:
  struct SharedState;
  class DeferredStream;

  CallContextPtr call_;
  std::shared_ptr<SharedState> state_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_SCHEDULING_DEFERRED_REPLY_H_
