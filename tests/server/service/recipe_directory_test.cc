#include "server/service/worlds/recipe_directory.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/service/worlds/recipe_registry.h"

namespace terrane {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class RecipeDirectoryTest : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directory(path_);
    WriteRecipe("mine.toml", "first");
    ASSERT_EQ(directory_.Load(), absl::OkStatus());
  }
  void TearDown() override { fs::remove_all(path_); }

  void WriteRecipe(const std::string& file, const std::string& about) const {
    std::ofstream(path_ / file)
        << "about = '" << about << "'\n"
        << "[[layer]]\nname = 'ground'\ntiles.grass = { id = 0 }\n";
  }
  std::string GetAboutText(const std::string& name) const {
    const auto recipe = registry_.Find(name);
    return recipe.ok() ? (*recipe)->about() : "absent";
  }
  // Polls until every change has been applied, and returns the errors.
  std::string PollUntilStable() {
    std::string errors;
    for (int i = 0; i < 4; ++i) {
      for (const RecipeDirectory::ReloadResult& result : directory_.Poll()) {
        if (!result.ok()) errors += result.status().ToString();
      }
    }
    return errors;
  }

  fs::path path_ = testing::TempDir() + "recipes" + std::to_string(getpid());
  RecipeRegistry registry_;
  RecipeDirectory directory_{path_, registry_};
};

TEST_F(RecipeDirectoryTest, PartiallyWrittenFileIsNotLoaded) {
  fs::remove(path_ / "mine.toml");
  EXPECT_TRUE(directory_.Poll().empty());
  WriteRecipe("mine.toml", "partial");
  EXPECT_TRUE(directory_.Poll().empty());
  EXPECT_EQ(GetAboutText("mine"), "first");
  WriteRecipe("mine.toml", "complete");
  EXPECT_EQ(PollUntilStable(), "");
  EXPECT_EQ(GetAboutText("mine"), "complete");
}

TEST_F(RecipeDirectoryTest, HiddenFileDoesNotChangeTheRegistry) {
  const auto version = registry_.version();
  WriteRecipe(".mine.toml", "a swap file");
  EXPECT_EQ(PollUntilStable(), "");
  EXPECT_EQ(registry_.version(), version);
}

TEST_F(RecipeDirectoryTest, DuplicateNameIsAnErrorUntilOneFileIsRemoved) {
  WriteRecipe("Mine.toml", "second");
  EXPECT_THAT(PollUntilStable(), HasSubstr("would both be the recipe mine"));
  EXPECT_EQ(GetAboutText("mine"), "first");
  fs::remove(path_ / "mine.toml");
  EXPECT_EQ(PollUntilStable(), "");
  EXPECT_EQ(GetAboutText("mine"), "second");
}

TEST_F(RecipeDirectoryTest, MissingDirectoryKeepsItsRecipes) {
  fs::remove_all(path_);
  EXPECT_THAT(PollUntilStable(), HasSubstr("cannot read the recipes"));
  EXPECT_EQ(PollUntilStable(), "");
  EXPECT_EQ(GetAboutText("mine"), "first");
  fs::create_directory(path_);
  EXPECT_EQ(PollUntilStable(), "");
  EXPECT_EQ(GetAboutText("mine"), "absent");
}

}  // namespace
}  // namespace terrane
