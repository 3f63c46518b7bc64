#ifndef TERRANE_TESTS_FUZZ_RECIPE_CHECKS_H_
#define TERRANE_TESTS_FUZZ_RECIPE_CHECKS_H_

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "common/format.h"
#include "server/recipes/recipe.h"

namespace terrane {

inline void Require(bool condition, std::string_view invariant) {
  if (condition) return;
  std::println(stderr, "invariant violated: {}", invariant);
  std::abort();
}

// Checks that `text` is either rejected with a file and line, or that its
// first and last chunks are generated or exceed the work budget.
inline void CheckRecipe(std::string_view text) {
  const auto recipe = Recipe::Parse("fuzz", text, "file");
  if (!recipe.ok()) {
    Require(absl::IsInvalidArgument(recipe.status()) &&
                recipe.status().message().substr(0, 5) == "file:",
            "an error names the file and line");
    return;
  }
  const World world =
      (*recipe)->MakeWorld(text.size(), {}, MakePlanCache(1 << 24)).value();
  const WorldDescription& description = world.description();
  // A large global plan is slow by design.
  if (description.global_plan_tile_count > 512 * 512) return;
  Area area;
  for (const Rect& chunk :
       {description.GetChunkRect(0, 0),
        description.GetChunkRect(
            (description.bounds.right() - 1) / description.chunk_width,
            (description.bounds.bottom() - 1) / description.chunk_height)}) {
    const absl::Status status = world.Generate(chunk, area);
    Require(status.ok() || absl::IsResourceExhausted(status),
            "only the work budget fails a chunk");
  }
}

}  // namespace terrane

#endif  // TERRANE_TESTS_FUZZ_RECIPE_CHECKS_H_
