#ifndef TERRANE_SERVER_RECIPES_SETTINGS_H_
#define TERRANE_SERVER_RECIPES_SETTINGS_H_

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/formula/fixed_point.h"

namespace terrane {

// Maps setting names to values, as user input.
using Settings = std::map<std::string, std::string>;

// The declaration of a value that users of a recipe can override. A boolean is
// 1 or 0.
struct Setting {
  enum class Type : uint8_t { kNumber, kInteger, kBool };

  bool IsValid(FixedPoint value) const;
  // Returns text such as "an integer from 60 to 4096, or 0".
  std::string DescribeValidValues() const;
  // Formats `value` as it is written in Settings.
  std::string FormatValue(FixedPoint value) const;

  std::string name;
  std::string about;
  Type type = Type::kNumber;
  double default_value = 0;
  double min = 0;
  double max = 1;
  bool allow_zero = false;  // Allows 0 even if it is below `min`.
};

std::vector<size_t> GetIndicesSortedByName(std::span<const Setting> settings);

// Returns one value per element of `declared`: the one in `overrides`, or else
// its default.
absl::StatusOr<std::vector<FixedPoint>> ResolveSettings(
    std::span<const Setting> declared, const Settings& overrides);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_SETTINGS_H_
