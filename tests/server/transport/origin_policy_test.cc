#include "server/transport/http/origin_policy.h"

#include <gtest/gtest.h>

// The end-to-end tests bind only loopback, so these cover the other addresses.
namespace terrane {
namespace {

TEST(OriginPolicyTest, PublicServerAllowsEveryHostAndOrigin) {
  const OriginPolicy policy;
  EXPECT_FALSE(policy.RestrictsOrigins("api.example"));
  EXPECT_TRUE(policy.Check({"api.example", "https://game.example"}).ok());
  EXPECT_TRUE(policy.Check({"192.0.2.1:8080", "null"}).ok());
}

TEST(OriginPolicyTest, ContainerThatIsCalledAsLoopbackAllowsOnlyLocalOrigins) {
  const OriginPolicy policy;
  for (const char* host :
       {"127.0.0.1:8080", "localhost:8080", "[::1]:8080", "0.0.0.0:8080"}) {
    EXPECT_FALSE(policy.Check({host, "https://game.example"}).ok()) << host;
    EXPECT_TRUE(policy.Check({host, "http://localhost:5173"}).ok()) << host;
  }
}

TEST(OriginPolicyTest, ListRestrictsAPublicServersOriginsButNotItsHost) {
  const auto policy = OriginPolicy::Parse({"https://game.example"}).value();
  EXPECT_TRUE(policy.Check({"api.example", "https://game.example"}).ok());
  EXPECT_TRUE(policy.Check({"api.example", "https://api.example"}).ok());
  EXPECT_FALSE(policy.Check({"api.example", "https://other.example"}).ok());
}

}  // namespace
}  // namespace terrane
