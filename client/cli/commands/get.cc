#include <iostream>
#include <string>

#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/world_session.h"
#include "client/cpp/region.h"
#include "client/tools/export/text_writer.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct GetFlags {
  void Declare(CLI::App& app) {
    world.Declare(app);
    AddAreaFlag(app, area);
    AddFormatFlag(app, format);
    app.add_flag("--objects", objects,
                 "Draw object glyphs over the tile glyphs");
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  std::string area;
  OutputFormat format = OutputFormat::kText;
  bool objects = false;
};

// The default area fits a terminal.
constexpr int kDefaultWidth = 80;
constexpr int kDefaultHeight = 40;

absl::Status RunGet(const GetFlags& flags, const LocalServer& local) {
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, flags.world, local));
  const v1::World& world = session.world;
  TERRANE_ASSIGN_OR_RETURN(
      const v1::Area area,
      ChooseArea(flags.area, world, kDefaultWidth, kDefaultHeight));
  TERRANE_ASSIGN_OR_RETURN(const client::Region region,
                           ReadArea(session, area));
  if (flags.format == OutputFormat::kJson) {
    client::WriteRegionJson(world, region, std::cout);
  } else {
    client::WriteRegionGlyphs(world, region, flags.objects, std::cout);
  }
  return absl::OkStatus();
}

}  // namespace

void AddGetCommand(CommandGroup& commands) {
  commands.AddCommand("get", "Print the tiles of an area", RunGet);
}

}  // namespace terrane::cli
