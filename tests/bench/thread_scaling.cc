// Prints the wall-clock and CPU seconds for one stream of uncached chunks, with
// one worker and then with two. It runs in one process, so that no client
// competes for the cores.

#include <chrono>
#include <cstdlib>
#include <ctime>

#include "common/format.h"
#include "server/rpc/stream.h"
#include "server/service/service.h"
#include "terrane/v1/chunk_messages.pb.h"
#include "tests/server/service/local_call.h"

namespace terrane {
namespace {

void MeasureStream(int thread_count) {
  // A small cache, so that most of the run evicts, as a busy server does.
  const auto service =
      Service::Create({.cache_mb = 16, .threads = thread_count});
  v1::GetChunksRequest request;
  request.mutable_world()->set_seed("1");
  request.set_width(128);
  request.set_height(256);

  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  LocalCall call(**service, "GetChunks", request);
  Stream::PullResult result = call.Read();
  while (result.kind == Stream::PullResult::Kind::kMessage)
    result = call.Read();
  if (!result.status.ok()) {
    std::println(stderr, "{}", result.status);
    std::exit(1);
  }
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  std::println("{:g} {:g}", elapsed.count(),
               static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace terrane

int main() {
  for (const int thread_count : {1, 2}) terrane::MeasureStream(thread_count);
}
