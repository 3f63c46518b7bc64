#ifndef TERRANE_TESTS_SUPPORT_SIMD_TARGETS_H_
#define TERRANE_TESTS_SUPPORT_SIMD_TARGETS_H_

#include <gtest/gtest.h>

#include <cstdint>

#include "hwy/targets.h"
#include "server/generator/grid/simd_target.h"

namespace terrane {

// Runs `check` with each instruction set that this CPU supports.
template <typename Check>
void ForEachSimdTarget(Check check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(hwy::TargetName(target));
    EXPECT_EQ(GetSimdTargetName(), hwy::TargetName(target));
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_SIMD_TARGETS_H_
