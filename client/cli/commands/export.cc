#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>

#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/progress.h"
#include "client/cli/world_session.h"
#include "client/tools/export/generated_files.h"
#include "client/tools/export/tileset.h"
#include "client/tools/export/tmx_writer.h"
#include "common/file_io.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct ExportFlags {
  void Declare(CLI::App& app) {
    world.Declare(app);
    AddAreaFlag(app, area);
    app.add_option("--tile-size", tile_size, "The size of a tile, in pixels")
        ->capture_default_str()
        ->check(CLI::Range(1, 256));
    AddOutputFlag(
        app, output,
        "The TMX file to write; the tileset image is written beside it");
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  std::string area;
  int tile_size = 16;
  std::string output;
};

absl::Status RunExport(const ExportFlags& flags, const LocalServer& local) {
  // The default extent on an endless axis.
  constexpr int64_t kDefaultTiles = 256;
  TERRANE_RETURN_IF_ERROR(CheckOutputExtension(flags.output, {".tmx", ".xml"}));
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, flags.world, local));
  const v1::World& world = session.world;
  TERRANE_ASSIGN_OR_RETURN(
      const v1::Area area,
      ChooseArea(flags.area, world, kDefaultTiles, kDefaultTiles));
  const client::Tileset tileset(world, flags.tile_size);
  TERRANE_ASSIGN_OR_RETURN(const std::string image, tileset.EncodePng());
  TERRANE_ASSIGN_OR_RETURN(const client::Region region,
                           ReadArea(session, area));

  const std::filesystem::path image_path =
      std::filesystem::path(flags.output).replace_extension(".tileset.png");
  ProgressBar progress(
      int64_t{area.width()} * area.height() * world.layers_size(),
      "tiles compressed");
  std::string map =
      client::WriteTmx(world, region, tileset, image_path.filename().string(),
                       [&](int64_t tiles) { progress.Advance(tiles); });
  client::GeneratedFiles generated(flags.output);
  const absl::Status replaceable =
      generated.CheckReplaceable(image_path, image);
  // A painted image stays, if each tile still has the same square in it.
  if (!replaceable.ok() &&
      !client::HasSameTilesetLayout(generated.old_index(), world, tileset)) {
    return absl::FailedPreconditionError(
        Format("the previous map's tiles or --tile-size differ, or it is "
               "missing, and {}",
               replaceable.message()));
  }
  generated.AppendChecksums(map);
  AtomicFileWriter files;
  TERRANE_RETURN_IF_ERROR(files.Add(flags.output, map));
  if (replaceable.ok()) {
    TERRANE_RETURN_IF_ERROR(files.Add(image_path, image));
  } else {
    progress.Clear();
    std::println(std::cerr, "kept {}, which has been changed",
                 image_path.string());
  }
  return files.Commit();
}

}  // namespace

void AddExportCommand(CommandGroup& commands) {
  commands.AddCommand("export", "Write an area as a Tiled map", RunExport);
}

}  // namespace terrane::cli
