#include "client/tools/load/load_test_runner.h"

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/client.h"
#include "client/tools/load/call_scenarios.h"
#include "client/tools/load/player_scenario.h"

namespace terrane::client {
namespace {

// Creates a saved world from `source`, calls `run` on it, and deletes it.
absl::StatusOr<LoadReport> RunInTemporaryWorld(
    const v1::WorldRef& source, const LoadOptions& options,
    absl::FunctionRef<absl::StatusOr<LoadReport>(const v1::WorldRef&,
                                                 const LoadOptions&)>
        run) {
  if (!source.name().empty()) {
    return absl::InvalidArgumentError(
        "a load test edits only a temporary world; give a recipe or a seed, "
        "not a saved world");
  }
  v1::CreateWorldRequest request;
  request.set_name("load-" + GenerateRequestId());
  *request.mutable_source() = source;
  const auto created =
      Client::Connect(options.server, options.token).CreateWorld(request);
  if (!created.ok()) return created.status();

  v1::WorldRef ref;
  ref.set_name(request.name());
  LoadOptions as_owner = options;
  if (as_owner.token.empty()) as_owner.token = created->owner_token();
  absl::StatusOr<LoadReport> report = run(ref, as_owner);
  const absl::Status deleted =
      Client::Connect(as_owner.server, as_owner.token).DeleteWorld(ref.name());
  if (deleted.ok()) return report;
  return absl::Status(deleted.code(),
                      absl::StrCat("cannot delete the temporary world ",
                                   ref.name(), ": ", deleted.message()));
}

}  // namespace

absl::StatusOr<LoadReport> RunLoad(const v1::WorldRef& ref,
                                   const LoadOptions& options) {
  const bool reseeds = options.scenario == Scenario::kCold ||
                       options.scenario == Scenario::kSeeds;
  if (reseeds && !ref.name().empty()) {
    return absl::InvalidArgumentError(
        "this scenario generates new seeds, so it takes a recipe, not a saved "
        "world");
  }
  const auto run = options.scenario == Scenario::kPlayers ? RunPlayerScenario
                                                          : RunCallScenario;
  return options.makes_edits() ? RunInTemporaryWorld(ref, options, run)
                               : run(ref, options);
}

}  // namespace terrane::client
