#ifndef TERRANE_CLIENT_TOOLS_LOAD_PLAYER_SCENARIO_H_
#define TERRANE_CLIENT_TOOLS_LOAD_PLAYER_SCENARIO_H_

#include "absl/status/statusor.h"
#include "client/tools/load/load_options.h"
#include "client/tools/load/load_report.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Runs Scenario::kPlayers. If `options.edit_rate` is set, `ref` must name a
// saved world that has no other editor.
absl::StatusOr<LoadReport> RunPlayerScenario(const v1::WorldRef& ref,
                                             const LoadOptions& options);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_PLAYER_SCENARIO_H_
