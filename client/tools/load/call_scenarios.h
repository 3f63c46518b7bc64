#ifndef TERRANE_CLIENT_TOOLS_LOAD_CALL_SCENARIOS_H_
#define TERRANE_CLIENT_TOOLS_LOAD_CALL_SCENARIOS_H_

#include "absl/status/statusor.h"
#include "client/tools/load/load_options.h"
#include "client/tools/load/load_report.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Runs any scenario other than Scenario::kPlayers.
absl::StatusOr<LoadReport> RunCallScenario(const v1::WorldRef& ref,
                                           const LoadOptions& options);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_CALL_SCENARIOS_H_
