#ifndef TERRANE_TESTS_SERVER_RECIPES_GOLDEN_FILE_H_
#define TERRANE_TESTS_SERVER_RECIPES_GOLDEN_FILE_H_

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

namespace terrane {

// Expects the checked-in file `path` to contain `text`. If TERRANE_REWRITE is
// set, the file is overwritten first.
inline void ExpectMatchesGoldenFile(const std::string& path,
                                    const std::string& text) {
  if (std::getenv("TERRANE_REWRITE") != nullptr) std::ofstream(path) << text;
  std::stringstream content;
  content << std::ifstream(path).rdbuf();
  EXPECT_EQ(content.str(), text) << path << " differs; see docs/development.md";
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SERVER_RECIPES_GOLDEN_FILE_H_
