terrane_library(PUBLIC terrane::common PRIVATE terrane::base hwy::hwy)
# The kernels store vectors in structs, which is not possible with scalable
# vectors. Arm uses NEON.
set(targets "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_definitions(terrane_grid PRIVATE ${targets})
if(PROJECT_IS_TOP_LEVEL)
  # The tests must see the same targets. A game's own Highway code need not.
  target_compile_definitions(terrane_grid INTERFACE $<BUILD_INTERFACE:${targets}>)
endif()
