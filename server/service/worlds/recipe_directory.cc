#include "server/service/worlds/recipe_directory.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <chrono>
#include <stop_token>
#include <system_error>

#include "common/format.h"
#include "common/sleep.h"
#include "common/status_macros.h"

namespace terrane {

absl::Status RecipeDirectory::Load() {
  TERRANE_ASSIGN_OR_RETURN(const Listing listing, ListFiles());
  last_listing_ = listing;
  for (const auto& [name, files] : listing)
    TERRANE_RETURN_IF_ERROR(ReloadRecipe(name, files).status());
  return absl::OkStatus();
}

std::vector<RecipeDirectory::ReloadResult> RecipeDirectory::Poll() {
  absl::StatusOr<Listing> previous = std::exchange(last_listing_, ListFiles());
  if (!last_listing_.ok()) {
    if (previous.status() == last_listing_.status()) return {};
    return {last_listing_.status()};
  }
  if (!previous.ok()) return {};

  Listing current = *last_listing_;
  for (const auto& [name, files] : applied_) current.try_emplace(name);
  std::vector<ReloadResult> results;
  for (const auto& [name, files] : current) {
    const auto applied = applied_.find(name);
    const bool changed = applied == applied_.end() || applied->second != files;
    if (changed && files == (*previous)[name])
      results.push_back(ReloadRecipe(name, files));
  }
  return results;
}

absl::StatusOr<RecipeDirectory::Listing> RecipeDirectory::ListFiles() const {
  Listing listing;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory_, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::filesystem::path& file = entry->path();
    // Skip hidden files, such as an editor's lock and swap files.
    if (file.extension() != ".toml" || file.stem().string().starts_with('.')) {
      continue;
    }
    // If stat() fails, reading the file also fails and reports the cause.
    struct stat status = {};
    stat(file.c_str(), &status);
    // Unlike st_mtim, st_ctim cannot be copied or set back.
    listing[Recipe::GetNameForFile(file)][file] = {
        static_cast<int64_t>(status.st_ino), status.st_size,
        status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  }
  if (!error) return listing;
  return absl::InvalidArgumentError(Format("cannot read the recipes in {}: {}",
                                           directory_.string(),
                                           error.message()));
}

RecipeDirectory::ReloadResult RecipeDirectory::ReloadRecipe(
    const std::string& name, const FileVersions& files) {
  if (files.empty()) {
    applied_.erase(name);
    registry_->Set(name, nullptr);
    return Format("unloaded recipe {}: its file was removed", name);
  }
  applied_[name] = files;
  const std::filesystem::path& file = files.begin()->first;
  if (files.size() > 1) {
    return absl::InvalidArgumentError(
        Format("{} and {} would both be the recipe {}; rename one",
               file.string(), files.rbegin()->first.string(), name));
  }
  TERRANE_ASSIGN_OR_RETURN(auto recipe, Recipe::Load(file));
  registry_->Set(name, std::move(recipe));
  return Format("loaded recipe {} from {}", name, file.string());
}

std::jthread StartRecipeReloader(RecipeDirectory directory) {
  static constexpr std::chrono::milliseconds kPollInterval(100);
  return std::jthread(
      [directory = std::move(directory)](const std::stop_token& stop) mutable {
        while (SleepUnlessStopped(stop, kPollInterval)) {
          for (const RecipeDirectory::ReloadResult& result : directory.Poll()) {
            if (result.ok()) {
              spdlog::info("{}", *result);
            } else {
              spdlog::error("{} (the recipes in use are unchanged)",
                            std::string(result.status().message()));
            }
          }
        }
      });
}

}  // namespace terrane
