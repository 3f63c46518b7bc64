#ifndef TERRANE_TESTS_CLIENT_TOOLS_VERIFY_VERIFY_FIXTURE_H_
#define TERRANE_TESTS_CLIENT_TOOLS_VERIFY_VERIFY_FIXTURE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "client/cpp/client.h"
#include "client/tools/verify/verify.h"
#include "gtest/gtest.h"
#include "server/app/server.h"

namespace terrane::client {

// Verifies worlds through an in-process server.
class VerifyFixture : public testing::Test {
 protected:
  VerifyFixture() {
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    ref.set_seed("1");
  }

  void SetSettings(const std::map<std::string, std::string>& settings) {
    *ref.mutable_settings() = {settings.begin(), settings.end()};
  }

  // Formats each violation as "promise x,y: cause".
  std::vector<std::string> FindViolations(const v1::Area& area) const {
    const v1::World world = client.DescribeWorld(ref).value();
    const std::vector<Violation> violations =
        VerifyPromises(client, ref, world, area).value();
    std::vector<std::string> lines;
    lines.reserve(violations.size());
    for (const Violation& violation : violations) {
      lines.push_back(absl::StrCat(violation.promise, " ", violation.x, ",",
                                   violation.y, ": ", violation.cause));
    }
    return lines;
  }

  std::unique_ptr<Server> server = Server::Start({}).value();
  Client client{server->GetInProcessChannel()};
  v1::WorldRef ref;
};

}  // namespace terrane::client

#endif  // TERRANE_TESTS_CLIENT_TOOLS_VERIFY_VERIFY_FIXTURE_H_
