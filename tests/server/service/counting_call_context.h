#ifndef TERRANE_TESTS_SERVER_SERVICE_COUNTING_CALL_CONTEXT_H_
#define TERRANE_TESTS_SERVER_SERVICE_COUNTING_CALL_CONTEXT_H_

#include <cstdint>
#include <latch>

#include "server/rpc/call_context.h"

namespace terrane {

// An anonymous call whose `woken` opens after `wake_count` wakes.
struct CountingCallContext final : CallContext {
  explicit CountingCallContext(int wake_count, uint64_t connection = 0)
      : CallContext(Principal()), woken(wake_count) {
    set_peer({.connection = connection});
  }
  using CallContext::MarkCancelled;
  void Abort() override { MarkCancelled(); }
  void Wake() override { woken.count_down(); }

  std::latch woken;
};

}  // namespace terrane

#endif  // TERRANE_TESTS_SERVER_SERVICE_COUNTING_CALL_CONTEXT_H_
