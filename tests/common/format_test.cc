#include "common/format.h"

#include "gtest/gtest.h"

namespace terrane {
namespace {

TEST(Format, FormatsStatusAndItsMessageAsText) {
  const absl::Status status = absl::NotFoundError("bad");
  EXPECT_EQ(Format("{}", status.message()), "bad");
  EXPECT_EQ(Format("{}", status), "NOT_FOUND: bad");
}

}  // namespace
}  // namespace terrane
