#ifndef TERRANE_COMMON_CHECK_H_
#define TERRANE_COMMON_CHECK_H_

#include "absl/base/internal/raw_logging.h"

// Aborts if an internal invariant is violated, in every build type. Invalid
// input must return a Status instead.
#define TERRANE_CHECK(condition, message) ABSL_RAW_CHECK(condition, message)

#endif  // TERRANE_COMMON_CHECK_H_
