#include "server/service/edits/heavy_edit_pacer.h"

#include <gtest/gtest.h>

#include <chrono>

namespace terrane {
namespace {

constexpr HeavyEditPacer::Clock::time_point kPacerStart(std::chrono::hours(1));

bool MayStartAfter(const HeavyEditPacer& pacer, int milliseconds) {
  return pacer.MayStartHeavyEdit(kPacerStart +
                                 std::chrono::milliseconds(milliseconds));
}

TEST(HeavyEditPacerTest, DelaysOnlyWhileAnotherWorldIsBeingEdited) {
  HeavyEditPacer pacer;
  pacer.RecordHeavyEdit(1, std::chrono::milliseconds(90), kPacerStart);
  pacer.RecordLightEdit(1, kPacerStart);
  EXPECT_TRUE(MayStartAfter(pacer, 0));
  pacer.RecordLightEdit(2, kPacerStart);
  pacer.RecordLightEdit(1, kPacerStart);
  EXPECT_FALSE(MayStartAfter(pacer, 4999));
  EXPECT_TRUE(MayStartAfter(pacer, 5000));
}

TEST(HeavyEditPacerTest, DelayIsProportionalToTheStall) {
  HeavyEditPacer pacer;
  pacer.RecordLightEdit(2, kPacerStart);
  pacer.RecordHeavyEdit(1, std::chrono::milliseconds(10), kPacerStart);
  EXPECT_TRUE(MayStartAfter(pacer, 0));
  pacer.RecordHeavyEdit(1, std::chrono::milliseconds(30), kPacerStart);
  EXPECT_FALSE(MayStartAfter(pacer, 1999));
  EXPECT_TRUE(MayStartAfter(pacer, 2000));
}

}  // namespace
}  // namespace terrane
