#include <cstdint>
#include <iostream>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/print_json.h"
#include "client/cli/world_session.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct InfoFlags {
  void Declare(CLI::App& app) {
    world.Declare(app);
    AddFormatFlag(app, format);
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  OutputFormat format = OutputFormat::kText;
};

void PrintInfoLine(const std::string& label, const std::string& value) {
  if (!value.empty()) std::println(std::cout, "{:<12} {}", label, value);
}

std::string FormatExtent(uint32_t tiles) {
  return tiles == 0 ? "endless" : absl::StrCat(tiles);
}

void PrintWorldInfo(const v1::World& world) {
  const std::map<std::string, std::string> settings(world.settings().begin(),
                                                    world.settings().end());
  PrintInfoLine("recipe", world.recipe());
  PrintInfoLine("seed", world.seed());
  PrintInfoLine("settings",
                absl::StrJoin(settings, " ", absl::PairFormatter("=")));
  PrintInfoLine("code", world.code());
  PrintInfoLine("fingerprint", world.fingerprint());
  PrintInfoLine(
      "size", Format("{} x {}, in chunks of {} x {}",
                     FormatExtent(world.width()), FormatExtent(world.height()),
                     world.chunk_width(), world.chunk_height()));
  PrintInfoLine("spawn",
                world.has_spawn()
                    ? absl::StrCat(world.spawn().x(), ",", world.spawn().y())
                    : "none: " + world.no_spawn_reason());
  PrintInfoLine("objects",
                absl::StrJoin(world.object_kinds(), " ",
                              [](std::string* out, const auto& kind) {
                                *out += kind.name();
                              }));
  PrintInfoLine("stages", absl::StrJoin(world.stages(), " "));
  for (const v1::Layer& layer : world.layers()) {
    std::println(std::cout, "\nlayer {}", layer.name());
    for (const v1::Tile& tile : layer.tiles()) {
      std::println(std::cout, "  {:5} {:>1} {}{}", tile.id(), tile.glyph(),
                   tile.name(), tile.solid() ? " (solid)" : "");
    }
  }
}

absl::Status RunInfo(const InfoFlags& flags, const LocalServer& local) {
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, flags.world, local));
  if (flags.format == OutputFormat::kJson) return PrintJson(session.world);
  PrintWorldInfo(session.world);
  return absl::OkStatus();
}

}  // namespace

void AddInfoCommand(CommandGroup& commands) {
  commands.AddCommand("info", "Describe a world", RunInfo);
}

}  // namespace terrane::cli
