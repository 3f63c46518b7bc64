#include <iostream>
#include <string>
#include <thread>

#include "client/cli/commands/commands.h"
#include "client/cli/connect.h"
#include "client/cli/flags.h"
#include "client/cli/print_json.h"
#include "client/cli/progress.h"
#include "client/cli/world_session.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct LocateFlags {
  void Declare(CLI::App& app) {
    app.add_option("kind", kind, "A kind of object, a tile, or LAYER.TILE")
        ->required();
    world.Declare(app);
    app.add_option("--near", origin,
                   "The origin of the search (default: the spawn)")
        ->type_name("X,Y");
    app.add_option("--max-distance", max_distance,
                   "The search radius, in tiles (default 4096)")
        ->check(CLI::Range(1, INT32_MAX));
    AddFormatFlag(app, format);
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  std::string kind;
  std::string origin;
  int max_distance = 0;  // 0 selects the server's default.
  OutputFormat format = OutputFormat::kText;
};

std::string FormatPoint(const v1::Point& point) {
  return Format("{},{}", point.x(), point.y());
}

void PrintLocation(const std::string& kind, const v1::LocateResponse& found) {
  const v1::Object& object = found.object();
  std::println(std::cout, "{}  {}, {:.1f} tiles from {} ({})",
               FormatPoint(found.position()), kind, found.distance(),
               FormatPoint(found.origin()),
               found.has_object()
                   ? Format("area {},{},{},{}", object.x(), object.y(),
                            object.width(), object.height())
                   : "layer " + found.layer());
}

absl::StatusOr<v1::LocateResponse> CallLocate(const LocateFlags& flags,
                                              const LocalServer& local) {
  v1::LocateRequest request;
  request.set_kind(flags.kind);
  request.set_max_distance(flags.max_distance);
  if (!flags.origin.empty()) {
    TERRANE_ASSIGN_OR_RETURN(*request.mutable_origin(),
                             ParsePoint(flags.origin));
  }
  TERRANE_ASSIGN_OR_RETURN(*request.mutable_world(),
                           MakeWorldRef(flags.world, local));
  TERRANE_ASSIGN_OR_RETURN(const auto server,
                           Connect(flags.server, local, request.world()));
  TERRANE_RETURN_IF_ERROR(CheckSeedIsNotCode(server, request.world()));
  const std::jthread spinner = StartSpinner("searching");
  return server.Locate(request);
}

absl::Status RunLocate(const LocateFlags& flags, const LocalServer& local) {
  TERRANE_ASSIGN_OR_RETURN(const v1::LocateResponse found,
                           CallLocate(flags, local));
  if (!found.has_position()) {
    // NOT_FOUND would exit with the code of a usage error.
    return absl::FailedPreconditionError(Format(
        "no {} within {} tiles of {}; --max-distance sets the search radius",
        flags.kind, found.max_distance(), FormatPoint(found.origin())));
  }
  if (flags.format == OutputFormat::kJson) return PrintJson(found);
  PrintLocation(flags.kind, found);
  return absl::OkStatus();
}

}  // namespace

void AddLocateCommand(CommandGroup& commands) {
  commands.AddCommand("locate", "Find the nearest object or tile of a kind",
                      RunLocate);
}

}  // namespace terrane::cli
