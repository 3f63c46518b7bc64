#include <sys/resource.h>

#include <memory>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "client/cli/cli.h"
#include "common/status_macros.h"
#include "server/app/server.h"
#include "server/main/serve.h"
#include "server/recipes/recipe.h"

namespace terrane {
namespace {

class InProcessServer final : public cli::LocalServer {
 public:
  absl::StatusOr<std::shared_ptr<grpc::Channel>> Start(
      const std::filesystem::path& recipe_directory) const override {
    struct Instance {
      std::unique_ptr<Server> server;
      std::shared_ptr<grpc::Channel> channel;  // Destroyed before the server.
    };
    const auto instance = std::make_shared<Instance>();
    TERRANE_ASSIGN_OR_RETURN(
        instance->server,
        Server::Start({.service = {.recipes = recipe_directory}}));
    instance->channel = instance->server->GetInProcessChannel();
    // The aliasing constructor makes the channel keep the server alive.
    return std::shared_ptr<grpc::Channel>(instance, instance->channel.get());
  }

  absl::StatusOr<RecipeFile> LoadRecipe(
      const std::filesystem::path& file) const override {
    TERRANE_ASSIGN_OR_RETURN(const auto recipe, Recipe::Load(file));
    return RecipeFile{recipe->name(), recipe->text()};
  }
};

// Both `serve` and `load` use one file descriptor per player.
void RaiseFileDescriptorLimit() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace
}  // namespace terrane

int main(int argc, char** argv) {
  // Debian builds Abseil with deadlock detection enabled, which makes every
  // lock in gRPC update one graph under a global mutex.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  terrane::RaiseFileDescriptorLimit();
  return terrane::cli::RunCli(argc, argv, terrane::InProcessServer(),
                              terrane::AddServeCommand);
}
