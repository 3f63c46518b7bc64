#ifndef TERRANE_CLIENT_TOOLS_LOAD_LOAD_TEST_RUNNER_H_
#define TERRANE_CLIENT_TOOLS_LOAD_LOAD_TEST_RUNNER_H_

#include "absl/status/statusor.h"
#include "client/tools/load/load_options.h"
#include "client/tools/load/load_report.h"
#include "terrane/v1/world.pb.h"

namespace terrane::client {

// Fails only if the world cannot be described or warmed up.
absl::StatusOr<LoadReport> RunLoad(const v1::WorldRef& ref,
                                   const LoadOptions& options);

}  // namespace terrane::client

#endif  // TERRANE_CLIENT_TOOLS_LOAD_LOAD_TEST_RUNNER_H_
