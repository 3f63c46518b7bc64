#include "server/recipes/settings.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "common/error_format.h"
#include "common/format.h"
#include "server/generator/graph/world_description.h"

namespace terrane {
namespace {

FixedPoint ToFixedPoint(double declared) {
  return *FixedPoint::FromDouble(declared);
}

std::optional<FixedPoint> ParseSettingValue(const Setting& setting,
                                            const std::string& input) {
  const auto text = absl::StripAsciiWhitespace(input);
  if (setting.type != Setting::Type::kBool) {
    double value = 0;
    return absl::SimpleAtod(text, &value) ? FixedPoint::FromDouble(value)
                                          : std::nullopt;
  }
  bool on = absl::EqualsIgnoreCase(text, "on");
  if (!on && !absl::EqualsIgnoreCase(text, "off") &&
      !absl::SimpleAtob(text, &on))
    return std::nullopt;
  return FixedPoint::FromInteger(on ? 1 : 0);
}

}  // namespace

bool Setting::IsValid(FixedPoint value) const {
  if (allow_zero && value == FixedPoint()) return true;
  return value >= ToFixedPoint(min) && value <= ToFixedPoint(max) &&
         (type == Type::kNumber || value.is_integer());
}

std::string Setting::DescribeValidValues() const {
  if (type == Type::kBool) return "true or false";
  return Format("{} from {} to {}{}",
                type == Type::kInteger ? "an integer" : "a number",
                ToFixedPoint(min).ToString(), ToFixedPoint(max).ToString(),
                allow_zero ? ", or 0" : "");
}

std::string Setting::FormatValue(FixedPoint value) const {
  if (type != Type::kBool) return value.ToString();
  return value == FixedPoint() ? "false" : "true";
}

std::vector<size_t> GetIndicesSortedByName(std::span<const Setting> settings) {
  std::vector<size_t> order(settings.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::ranges::sort(
      order, {}, [&](size_t i) { return std::string_view(settings[i].name); });
  return order;
}

absl::StatusOr<std::vector<FixedPoint>> ResolveSettings(
    std::span<const Setting> declared, const Settings& overrides) {
  std::vector<FixedPoint> values;
  for (const Setting& setting : declared)
    values.push_back(ToFixedPoint(setting.default_value));
  for (const auto& [name, input] : overrides) {
    const auto setting = std::ranges::find(declared, name, &Setting::name);
    if (setting == declared.end()) {
      return absl::InvalidArgumentError(
          FormatUnknownName("setting", name, CollectNames(declared)));
    }
    const std::optional<FixedPoint> value = ParseSettingValue(*setting, input);
    if (!value || !setting->IsValid(*value)) {
      return absl::InvalidArgumentError(
          Format("setting {} must be {}, not {}", name,
                 setting->DescribeValidValues(), Quote(input)));
    }
    values[setting - declared.begin()] = *value;
  }
  return values;
}

}  // namespace terrane
