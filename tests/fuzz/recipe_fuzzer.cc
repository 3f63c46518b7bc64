#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>

#include "server/generator/grid/hash.h"
#include "tests/fuzz/recipe_checks.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Most byte mutations only break the TOML syntax. To reach the stages, half of
// the mutations replace one number with a value at or near a limit.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  constexpr const char* kValues[] = {
      "0",     "1",      "2",     "3",          "-1",         "0.00001",
      "0.999", "16",     "31",    "32",         "63",         "64",
      "65",    "128",    "255",   "256",        "1000",       "4096",
      "32767", "-32768", "65535", "2000000000", "2147483647", "-2147483648"};
  terrane::HashRng rng(seed);
  std::string text(data, data + size);
  const size_t first = text.find_first_of(
      "0123456789", rng.NextInRange(0, static_cast<int64_t>(size)));
  if (first == std::string::npos || rng.NextInRange(0, 1) == 0)
    return LLVMFuzzerMutate(data, size, max_size);
  text.replace(first, text.find_first_not_of("0123456789._", first) - first,
               kValues[rng.NextInRange(0, std::ssize(kValues) - 1)]);
  text.resize(std::min(text.size(), max_size));
  std::ranges::copy(text, data);
  return text.size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  terrane::CheckRecipe({reinterpret_cast<const char*>(data), size});
  return 0;
}
