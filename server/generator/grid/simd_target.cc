#include "server/generator/grid/simd_target.h"

#include <string_view>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "server/generator/grid/simd_target.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"

namespace terrane::HWY_NAMESPACE {

const char* GetTargetName() { return hwy::TargetName(HWY_TARGET); }

}  // namespace terrane::HWY_NAMESPACE

#if HWY_ONCE
namespace terrane {

HWY_EXPORT(GetTargetName);

std::string_view GetSimdTargetName() {
  return HWY_DYNAMIC_DISPATCH(GetTargetName)();
}

}  // namespace terrane
#endif  // HWY_ONCE
