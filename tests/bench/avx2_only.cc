// When preloaded, restricts the generator to AVX2; see `./run bench --avx2`.

#include "hwy/targets.h"

namespace {

// Highway gives the better targets the lower bits.
[[gnu::constructor]] void RestrictToAvx2() {
  hwy::DisableTargets(HWY_AVX2 - 1);
}

}  // namespace
