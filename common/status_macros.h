#ifndef TERRANE_COMMON_STATUS_MACROS_H_
#define TERRANE_COMMON_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns an absl::Status from the enclosing function unless it is OK.
#define TERRANE_RETURN_IF_ERROR(...)                                         \
  do {                                                                       \
    if (absl::Status terrane_status = (__VA_ARGS__); !terrane_status.ok()) { \
      return terrane_status;                                                 \
    }                                                                        \
  } while (false)

// Moves an absl::StatusOr's value into `target`, which may be a declaration,
// or returns its error from the enclosing function.
#define TERRANE_ASSIGN_OR_RETURN(target, ...)                                 \
  TERRANE_ASSIGN_OR_RETURN_IMPL(TERRANE_CONCAT(terrane_result_, __COUNTER__), \
                                target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define TERRANE_ASSIGN_OR_RETURN_IMPL(result, target, ...) \
  auto result = (__VA_ARGS__);                             \
  if (!result.ok()) return std::move(result).status();     \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define TERRANE_CONCAT(a, b) TERRANE_CONCAT_IMPL(a, b)
#define TERRANE_CONCAT_IMPL(a, b) a##b

#endif  // TERRANE_COMMON_STATUS_MACROS_H_
