#ifndef TERRANE_SERVER_RECIPES_RECIPE_H_
#define TERRANE_SERVER_RECIPES_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/graph/world.h"
#include "server/recipes/settings.h"

namespace terrane {

struct ConfigNode;

inline constexpr size_t kMaxRecipeBytes = size_t{4} << 20;

// A parsed and validated recipe. Immutable.
class Recipe {
 public:
  // Errors have the code INVALID_ARGUMENT and the format "<file>:<line>:
  // <cause>".
  static absl::StatusOr<std::shared_ptr<const Recipe>> Parse(
      std::string_view name, std::string_view text, std::string_view file);
  // Reads and parses `file`. The recipe's name is GetNameForFile(file).
  static absl::StatusOr<std::shared_ptr<const Recipe>> Load(
      const std::filesystem::path& file);

  // Returns the stem of `file` in lower case. Each ASCII character other than a
  // letter, a digit or - is replaced with _.
  static std::string GetNameForFile(const std::filesystem::path& file);

  const std::string& name() const { return name_; }
  const std::string& about() const { return about_; }
  const std::string& text() const { return text_; }
  const std::vector<Setting>& settings() const { return settings_; }
  // A hash of the content, excluding the name, comments, `about` texts and
  // formatting.
  uint64_t fingerprint() const { return fingerprint_; }

  // With default settings this reuses a compiled program. Other settings
  // recompile the recipe.
  absl::StatusOr<World> MakeWorld(uint64_t seed, const Settings& settings,
                                  std::shared_ptr<PlanCache> plans) const;

  // Returns FAILED_PRECONDITION unless a world of `older` with `settings` has
  // the same tiles, objects and ids under this recipe.
  absl::Status CheckBackwardCompatible(const Recipe& older,
                                       const Settings& settings) const;

 private:
  Recipe() = default;

  absl::StatusOr<std::shared_ptr<const Program>> Compile(
      const std::vector<FixedPoint>& values) const;

  std::string name_;
  std::string file_;
  std::string text_;
  std::string about_;
  std::shared_ptr<const ConfigNode> root_;
  uint64_t fingerprint_ = 0;
  Digest digest_;
  std::vector<Setting> settings_;
  std::vector<FixedPoint> defaults_;
  std::shared_ptr<const Program> default_program_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_RECIPE_H_
