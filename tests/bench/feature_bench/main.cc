// Repeats one feature's operation through one interface, and prints its cost in
// microseconds: the server's mean CPU time, and the median latency.
//
// Usage: feature_bench INTERFACE FEATURE SIZE SECONDS WORLD_JSON GRPC HTTP PID
// TOKEN

#include <unistd.h>

#include <chrono>
#include <ctime>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/synchronization/mutex.h"
#include "client/cpp/client.h"
#include "client/tools/load/latency_histogram.h"
#include "google/protobuf/util/json_util.h"
#include "tests/bench/feature_bench/features.h"

namespace terrane::bench {
namespace {

using Clock = std::chrono::steady_clock;

double GetCpuMicroseconds(pid_t process) {
  clockid_t clock = 0;
  timespec time = {};
  if (clock_getcpuclockid(process, &clock) != 0 ||
      clock_gettime(clock, &time) != 0)
    throw std::runtime_error("the server process has exited");
  return (static_cast<double>(time.tv_sec) * 1e6) +
         (static_cast<double>(time.tv_nsec) / 1e3);
}

TestWorld DescribeTestWorld(const client::Client& client,
                            const std::string& json) {
  TestWorld test_world;
  if (!google::protobuf::util::JsonStringToMessage(json, &test_world.ref).ok())
    throw std::invalid_argument("not a WorldRef: " + json);
  test_world.world = client.DescribeWorld(test_world.ref).value();
  v1::ListRecipesRequest request;
  request.set_name(test_world.world.recipe());
  test_world.recipe_text =
      client.ListRecipes(request).value().recipes(0).text();
  return test_world;
}

void Run(const std::vector<std::string>& arguments) {
  const std::string& interface = arguments.at(0);
  const std::string& grpc = arguments.at(5);
  const std::string& token = arguments.at(8);
  const TestWorld test_world =
      DescribeTestWorld(client::Client::Connect(grpc, token), arguments.at(4));
  std::unique_ptr<Transport> transport;
  if (interface == "grpc") {
    transport = ConnectGrpc(grpc, token);
  } else if (interface != "library") {
    transport = ConnectHttp(arguments.at(6), token, interface == "json");
  }
  const pid_t worker = transport ? std::stoi(arguments.at(7)) : getpid();
  const auto operation = MakeOperation(
      arguments.at(1), std::stoi(arguments.at(2)), test_world, transport.get());

  operation();
  client::LatencyHistogram latencies;
  const double cpu_before = GetCpuMicroseconds(worker);
  const auto end =
      Clock::now() + std::chrono::duration<double>(std::stod(arguments.at(3)));
  for (auto started = Clock::now(); started < end; started = Clock::now()) {
    operation();
    latencies.Add(Clock::now() - started);
  }
  std::cout << (GetCpuMicroseconds(worker) - cpu_before) /
                   static_cast<double>(latencies.count())
            << ' ' << latencies.GetPercentileMs(50) * 1e3 << '\n';
}

}  // namespace
}  // namespace terrane::bench

int main(int argc, char** argv) {
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    terrane::bench::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "feature_bench: " << error.what() << '\n';
    return 1;
  }
}
