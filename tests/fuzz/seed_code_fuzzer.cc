#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "server/generator/grid/hash.h"
#include "server/recipes/presets.h"
#include "server/recipes/seed.h"
#include "server/recipes/seed_code.h"
#include "tests/fuzz/recipe_checks.h"

namespace terrane {
namespace {

absl::StatusOr<std::shared_ptr<const Recipe>> FindRecipe(
    std::string_view name) {
  if (auto recipe = FindPreset(name)) return recipe;
  return absl::NotFoundError("no such recipe");
}

// Returns a code with an arbitrary `body` and a valid digest and check digits,
// which any user can compute but a fuzzer would not find.
std::string MakeCodeWithBody(const Recipe& recipe, std::string_view body) {
  std::vector<uint8_t> digits;
  uint64_t digest = recipe.fingerprint();
  for (const char byte : body)
    digest = Hash(digest, digits.emplace_back(byte & 31));
  for (int i = 0; i < 7; ++i) digits.push_back((digest >> (5 * i)) & 31);
  int check = 1;
  for (const char letter : recipe.name())
    check = ((check * 10) + letter) % 1021;
  for (const uint8_t digit : digits) check = ((check * 10) + digit) % 1021;
  digits.push_back(check % 32);
  digits.push_back(check / 32);
  std::string code = recipe.name() + "-";
  for (const uint8_t digit : digits)
    code += "0123456789ABCDEFGHJKMNPQRSTVWXYZ"[digit];
  return code;
}

void CheckRoundTrip(std::string_view code) {
  const absl::StatusOr<WorldSpec> spec = DecodeSeedCode(code, FindRecipe);
  if (!spec.ok()) return;
  const absl::StatusOr<std::string> encoded = EncodeSeedCode(*spec);
  if (!encoded.ok()) return;  // The recipe rejects these settings.
  const WorldSpec decoded = DecodeSeedCode(*encoded, FindRecipe).value();
  const std::vector<Setting>& declared = spec->recipe->settings();
  Require(decoded.seed == spec->seed &&
              ResolveSettings(declared, decoded.settings).value() ==
                  ResolveSettings(declared, spec->settings).value(),
          "a re-encoded code decodes to the same seed and settings");
}

void FuzzSeedAndCode(std::string_view text) {
  if (const absl::StatusOr<Seed> seed = ParseSeed(text); seed.ok()) {
    Require(ParseSeed(seed->text).value().value == seed->value,
            "a seed's normalized text has the same value");
  }
  CheckRoundTrip(text);
  for (const char* name : {"island", "runner"}) {
    const std::shared_ptr<const Recipe> recipe = FindPreset(name);
    Require(DecodeSeedCode(MakeCodeWithBody(*recipe, "\1\7"), FindRecipe)
                    .value()
                    .seed == 7,
            "a constructed code passes the check digits");
    CheckRoundTrip(MakeCodeWithBody(*recipe, text));
  }
}

}  // namespace
}  // namespace terrane

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  terrane::FuzzSeedAndCode({reinterpret_cast<const char*>(data), size});
  return 0;
}
