#include <atomic>
#include <csignal>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/commands.h"
#include "client/cli/connect.h"
#include "client/cli/flags.h"
#include "client/cli/world_session.h"
#include "client/tools/load/load_test_runner.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct LoadFlags {
  void Declare(CLI::App& app) {
    using client::Scenario;
    world.Declare(app);
    AddEnumFlag(app, "--scenario", load.scenario,
                {{"cold", Scenario::kCold},
                 {"hot", Scenario::kHot},
                 {"unary", Scenario::kUnary},
                 {"seeds", Scenario::kSeeds},
                 {"idle", Scenario::kIdle},
                 {"edits", Scenario::kEdits},
                 {"players", Scenario::kPlayers}},
                "The workload")
        ->required();
    app.add_option("--seconds", load.seconds, "The duration of the run")
        ->capture_default_str()
        ->check(CLI::Range(0.01, 86400.0));
    app.add_option("--chunks", load.chunks, "Stop after this many chunks")
        ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
    app.add_option("--connections", load.connections,
                   "The number of connections")
        ->capture_default_str()
        ->check(CLI::Range(1, 10'000));
    const CLI::Range rate_range(0.01, 1e6);
    app.add_option(
           "--rate", load.rate,
           "Calls per second (default: each call starts when another ends)")
        ->check(rate_range);
    app.add_option("--players", load.players,
                   "The number of players, each with a connection")
        ->capture_default_str()
        ->check(CLI::Range(1, 30'000));
    app.add_option("--join-rate", load.join_rate,
                   "Players that join per second")
        ->capture_default_str()
        ->check(rate_range);
    CLI::Option* const crowd =
        app.add_flag("--crowd", load.crowd, "Keep all players near the spawn");
    app.add_option("--edit-rate", load.edit_rate,
                   "Edits per second over all players, in a temporary world")
        ->check(rate_range)
        ->needs(crowd);
    AddFormatFlag(app, format);
    AddAddressFlag(app, "server", load.server, "The server to test");
    token.Declare(app);
  }

  TokenFlags token;
  WorldFlags world;
  client::LoadOptions load = {.server = kDefaultAddress};
  OutputFormat format = OutputFormat::kText;
};

std::atomic<bool> interrupted = false;

// The first signal ends the run gracefully; a second one kills the process.
void HandleInterrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

absl::Status ValidateScenarioFlags(const client::LoadOptions& load) {
  const client::LoadOptions defaults;
  if (load.scenario == client::Scenario::kPlayers) {
    if (load.rate == defaults.rate && load.chunks == defaults.chunks &&
        load.connections == defaults.connections)
      return absl::OkStatus();
    return absl::InvalidArgumentError(
        "--scenario players takes no --rate, --chunks or --connections");
  }
  if (load.players == defaults.players &&
      load.join_rate == defaults.join_rate && !load.crowd)
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      "--players, --join-rate and --crowd need --scenario players");
}

void PrintLoadReport(const client::LoadReport& report, OutputFormat format) {
  using Metric = std::pair<std::string, std::string>;
  const auto format_decimal = [](double value) {
    return Format("{:.3f}", value);
  };
  std::vector<Metric> metrics = {
      {"chunks", absl::StrCat(report.chunks)},
      {"calls", absl::StrCat(report.calls.count())},
      {"errors", absl::StrCat(report.errors)},
      {"seconds", format_decimal(report.seconds)},
      {"chunks_per_second", Format("{:.0f}", report.chunks / report.seconds)},
      {"tile_bytes", absl::StrCat(report.tile_bytes)},
      {"p50_ms", format_decimal(report.calls.GetPercentileMs(50))},
      {"p90_ms", format_decimal(report.calls.GetPercentileMs(90))},
      {"p99_ms", format_decimal(report.calls.GetPercentileMs(99))},
      {"max_ms", format_decimal(report.calls.GetPercentileMs(100))},
      {"client_cpu", format_decimal(report.client_cpu)},
      {"client_lag_p99_ms",
       format_decimal(report.client_lag.GetPercentileMs(99))},
      {"client_bound", report.IsClientBottleneck() ? "true" : "false"}};
  for (const auto& [name, latencies] :
       {std::pair("join", &report.joins), std::pair("edit", &report.edits),
        std::pair("refusal", &report.rejections)}) {
    if (latencies->count() == 0) continue;
    metrics.emplace_back(absl::StrCat(name, "s"),
                         absl::StrCat(latencies->count()));
    for (const int percent : {50, 99}) {
      metrics.emplace_back(absl::StrCat(name, "_p", percent, "_ms"),
                           format_decimal(latencies->GetPercentileMs(percent)));
    }
  }
  if (format == OutputFormat::kText) {
    for (const auto& [name, value] : metrics) {
      std::println(std::cout, "{:<18} {}", name, value);
    }
    if (report.IsClientBottleneck())
      std::cout << "This client was the bottleneck: the server's capacity is "
                   "higher.\n";
    return;
  }
  const auto member = [](std::string* out, const Metric& metric) {
    absl::StrAppend(out, "\"", metric.first, "\":", metric.second);
  };
  std::cout << '{' << absl::StrJoin(metrics, ",", member) << "}\n";
}

absl::Status RunLoad(const LoadFlags& flags, const LocalServer& local) {
  TERRANE_RETURN_IF_ERROR(ValidateScenarioFlags(flags.load));
  TERRANE_ASSIGN_OR_RETURN(v1::WorldRef ref, MakeWorldRef(flags.world, local));
  if (ref.seed().empty() && ref.code().empty() && ref.name().empty())
    ref.set_seed("1");
  client::LoadOptions options = flags.load;
  options.interrupted = &interrupted;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, HandleInterrupt);
  const bool requires_token = RequiresToken(ref) || options.makes_edits();
  TERRANE_ASSIGN_OR_RETURN(
      options.token, SelectToken(flags.token, options.server, requires_token));
  TERRANE_RETURN_IF_ERROR(CheckSeedIsNotCode(
      client::Client::Connect(options.server, options.token), ref));
  TERRANE_ASSIGN_OR_RETURN(const client::LoadReport report,
                           client::RunLoad(ref, options));
  PrintLoadReport(report, flags.format);
  if (report.errors == 0) return absl::OkStatus();
  return absl::UnknownError(absl::StrCat(
      report.errors,
      " calls failed; the first: ", report.first_error.ToString()));
}

}  // namespace

void AddLoadCommand(CommandGroup& commands) {
  commands.AddCommand("load", "Measure a server under load", RunLoad);
}

}  // namespace terrane::cli
