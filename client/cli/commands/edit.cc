#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/print_json.h"
#include "client/cli/world_session.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "common/tile_name.h"

namespace terrane::cli {
namespace {

struct ObjectFlags {
  void Declare(CLI::App& app) {
    CLI::Option* const id_option =
        app.add_option("--object", id,
                       "The object to change; without it, --kind and --area "
                       "add an object")
            ->type_name("ID");
    id_option->needs(
        app.add_option("--at", at, "Any tile that the object covers")
            ->type_name("X,Y")
            ->needs(id_option));
    app.add_option("--expect", expect,
                   "Fail unless the object has this revision")
        ->needs(id_option);
    app.add_flag("--remove", remove, "Remove the object")->needs(id_option);
    app.add_option("--kind", kind, "The object's new kind");
    app.add_option("--area", area, "The object's new area, in tiles")
        ->type_name("X,Y,W,H");
    // CLI11 would leave a bound std::optional unset for an empty value.
    app.add_option_function<std::string>(
        "--object-data", [this](const std::string& text) { data = text; },
        "The object's new data");
  }

  uint64_t id = 0;
  std::string at;
  std::optional<uint64_t> expect;
  bool remove = false;
  std::optional<std::string> kind;
  std::string area;
  std::optional<std::string> data;
};

struct EditFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "--world", world);
    app.add_option("--tile", tiles,
                   "Set a tile, by name or id; with EXPECTED, fail unless that "
                   "is the current tile")
        ->type_name("X,Y=[LAYER.]TILE[:EXPECTED]")
        ->allow_extra_args(false);
    object.Declare(app);
    app.add_option(
        "--request-id", request_id,
        "An idempotency key: repeating the command within a day has no effect");
    AddFormatFlag(app, format);
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string world;
  std::vector<std::string> tiles;
  ObjectFlags object;
  std::string request_id;
  OutputFormat format = OutputFormat::kText;
};

struct LayerTile {
  std::string layer;
  uint32_t id;
};

// `text` is a tile's name or id, optionally prefixed with "LAYER.".
absl::StatusOr<LayerTile> FindTile(const v1::World& world,
                                   const std::string& text) {
  const TileName name = TileName::Parse(text);
  std::vector<LayerTile> found;
  std::vector<std::string> full_names;
  for (const v1::Layer& layer : world.layers()) {
    for (const v1::Tile& tile : layer.tiles()) {
      if (name.Matches(layer.name(), tile.name()) ||
          name.Matches(layer.name(), std::to_string(tile.id()))) {
        found.push_back({layer.name(), tile.id()});
        full_names.push_back(QualifyTileName(layer.name(), name.tile));
      }
    }
  }
  if (found.size() == 1) return found.front();
  return absl::InvalidArgumentError(
      found.empty()
          ? Format("the world has no tile \"{}\"; `terrane info` lists them",
                   text)
          : Format("tile \"{}\" is ambiguous: it could be {}", text,
                   absl::StrJoin(full_names, " or ")));
}

absl::StatusOr<v1::TileEdit> ParseTileEdit(const v1::World& world,
                                           const std::string& text) {
  const std::vector<std::string> sides = absl::StrSplit(text, '=');
  if (sides.size() != 2) {
    return absl::InvalidArgumentError(
        Format("--tile takes X,Y=TILE or X,Y=TILE:EXPECTED, not \"{}\"", text));
  }
  const std::vector<std::string> tiles =
      absl::StrSplit(sides.back(), absl::MaxSplits(':', 1));
  TERRANE_ASSIGN_OR_RETURN(const v1::Point at, ParsePoint(sides.front()));
  TERRANE_ASSIGN_OR_RETURN(const LayerTile tile,
                           FindTile(world, tiles.front()));
  v1::TileEdit edit;
  edit.set_layer(tile.layer);
  edit.set_x(at.x());
  edit.set_y(at.y());
  edit.set_tile(tile.id);
  if (tiles.size() == 1) return edit;
  const std::string prefix = tile.layer + ".";
  TERRANE_ASSIGN_OR_RETURN(const LayerTile expected,
                           FindTile(world, tiles.back().starts_with(prefix)
                                               ? tiles.back()
                                               : prefix + tiles.back()));
  edit.set_expect(expected.id);
  return edit;
}

absl::StatusOr<v1::ObjectEdit> ParseObjectEdit(const v1::World& world,
                                               const ObjectFlags& flags) {
  v1::ObjectEdit edit;
  edit.set_id(flags.id);
  edit.set_remove(flags.remove);
  if (flags.expect) edit.set_expect(*flags.expect);
  if (flags.kind) edit.set_kind(*flags.kind);
  if (flags.data) edit.set_data(*flags.data);
  if (!flags.at.empty()) {
    TERRANE_ASSIGN_OR_RETURN(*edit.mutable_at(), ParsePoint(flags.at));
  }
  if (!flags.area.empty()) {
    TERRANE_ASSIGN_OR_RETURN(*edit.mutable_area(),
                             ChooseArea(flags.area, world, 0, 0));
  }
  return edit;
}

absl::Status RunEdit(const EditFlags& flags, const LocalServer& local) {
  TERRANE_ASSIGN_OR_RETURN(
      const WorldSession session,
      OpenWorld(flags.server, {.name = flags.world}, local));
  v1::EditRequest request;
  *request.mutable_world() = session.ref;
  request.set_request_id(flags.request_id);
  for (const std::string& tile : flags.tiles) {
    TERRANE_ASSIGN_OR_RETURN(*request.add_tiles(),
                             ParseTileEdit(session.world, tile));
  }
  TERRANE_ASSIGN_OR_RETURN(v1::ObjectEdit object,
                           ParseObjectEdit(session.world, flags.object));
  if (object.ByteSizeLong() > 0) *request.add_objects() = std::move(object);
  if (request.tiles().empty() && request.objects().empty())
    return absl::InvalidArgumentError(
        "specify --tile, --object, or --kind and --area");
  TERRANE_ASSIGN_OR_RETURN(const v1::EditResponse response,
                           session.client.Edit(std::move(request)));
  if (flags.format == OutputFormat::kJson) return PrintJson(response);
  std::println(std::cout, "revision {}", response.revision());
  for (const uint64_t id : response.added_objects())
    std::println(std::cout, "added object {}", id);
  return absl::OkStatus();
}

}  // namespace

void AddEditCommand(CommandGroup& commands) {
  commands.AddCommand("edit", "Change a saved world's tiles and objects",
                      RunEdit);
}

}  // namespace terrane::cli
