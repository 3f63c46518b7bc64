#include "server/service/edits/contention_detector.h"

#include <chrono>

#include "gtest/gtest.h"

namespace terrane {
namespace {

TEST(ContentionDetector, AlternatingClientsContendAndSuccessiveOnesDoNot) {
  ContentionDetector detector;
  const auto now = ContentionDetector::Clock::now();
  for (const int world : {1, 1, 2, 2, 3})
    EXPECT_FALSE(detector.RecordEdit({world, 0}, now));
  EXPECT_TRUE(detector.RecordEdit({2, 0}, now));
  EXPECT_TRUE(detector.RecordEdit({2, 0}, now + std::chrono::seconds(10)));
  EXPECT_FALSE(detector.RecordEdit({2, 0}, now + std::chrono::minutes(1)));
}

}  // namespace
}  // namespace terrane
