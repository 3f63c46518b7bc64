#ifndef TERRANE_CLIENT_CLI_LOCAL_SERVER_H_
#define TERRANE_CLIENT_CLI_LOCAL_SERVER_H_

#include <filesystem>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace terrane::cli {

// The server-side functions that commands need in their own process. main()
// supplies the implementation, so client/ does not depend on server/.
class LocalServer {
 public:
  struct RecipeFile {
    std::string name;
    std::string text;
  };

  virtual ~LocalServer() = default;

  // Starts an in-process server, which runs until the returned channel is
  // released. `recipe_directory` may be empty.
  virtual absl::StatusOr<std::shared_ptr<grpc::Channel>> Start(
      const std::filesystem::path& recipe_directory) const = 0;

  // Reads and validates a recipe. Errors name the file and the line.
  virtual absl::StatusOr<RecipeFile> LoadRecipe(
      const std::filesystem::path& file) const = 0;
};

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_LOCAL_SERVER_H_
