#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "server/generator/formula/parser.h"
#include "tests/fuzz/recipe_checks.h"

// A formula that parses is also compiled and evaluated, both as a condition and
// as a number.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* text = reinterpret_cast<const char*>(data);
  if (!terrane::ParseFormula({text, size}).ok()) return 0;
  for (const char* use : {"f", "f > 0.5"}) {
    terrane::CheckRecipe(absl::StrCat(R"(
      settings.level = { default = 0.5, min = 0, max = 1 }
      layer = [{ name = "ground", tiles = { air.id = 0, rock = { id = 1, solid = true } } }]
      stage = [
        { name = "height", kind = "noise", octaves = 1 },
        { name = "skyline", kind = "noise", octaves = 1, along_x = true },
        { name = "land", kind = "formula", value = "height > level" },
        { name = "f", kind = "formula", value = ''')",
                                      absl::string_view(text, size), R"(''' },
        { name = "p", kind = "paint", rules = [{ tile = "rock", where = ")",
                                      use, "\" }] }]"));
  }
  return 0;
}
