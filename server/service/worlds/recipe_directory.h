#ifndef TERRANE_SERVER_SERVICE_WORLDS_RECIPE_DIRECTORY_H_
#define TERRANE_SERVER_SERVICE_WORLDS_RECIPE_DIRECTORY_H_

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/worlds/recipe_registry.h"

namespace terrane {

// Synchronizes a RecipeRegistry with a directory of NAME.toml files. Not
// thread-safe.
//
// It polls, because change notifications miss network and container mounts, and
// the targets of symbolic links.
class RecipeDirectory {
 public:
  // A log message for an applied change, or the reason that it was rejected.
  using ReloadResult = absl::StatusOr<std::string>;

  // `registry` must outlive this object.
  RecipeDirectory(std::filesystem::path directory, RecipeRegistry& registry)
      : directory_(std::move(directory)), registry_(&registry) {}

  // Loads every file. Fails if any is invalid.
  absl::Status Load();

  // Applies each change that the previous poll also saw, so that a partially
  // written file is not read. An invalid file is reported once, and its last
  // valid version stays in the registry.
  std::vector<ReloadResult> Poll();

 private:
  // The inode, size and ctime of a file, which change whenever its content may
  // have.
  using FileVersion = std::array<int64_t, 4>;
  // The files that map to one recipe name. More than one is an error.
  using FileVersions = std::map<std::filesystem::path, FileVersion>;
  using Listing = std::map<std::string, FileVersions>;

  absl::StatusOr<Listing> ListFiles() const;
  ReloadResult ReloadRecipe(const std::string& name, const FileVersions& files);

  std::filesystem::path directory_;
  RecipeRegistry* registry_;
  Listing applied_;
  absl::StatusOr<Listing> last_listing_;
};

// Starts a thread that polls `directory` and logs each ReloadResult.
std::jthread StartRecipeReloader(RecipeDirectory directory);

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_RECIPE_DIRECTORY_H_
