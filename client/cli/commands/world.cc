#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/time/time.h"
#include "client/cli/commands/commands.h"
#include "client/cli/connect.h"
#include "client/cli/flags.h"
#include "client/cli/print_json.h"
#include "client/cli/world_session.h"
#include "common/file_io.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

void PrintWorldTable(std::span<const v1::SavedWorld> worlds) {
  size_t name_width = 4;
  size_t recipe_width = 6;
  for (const v1::SavedWorld& world : worlds) {
    name_width = std::max(name_width, world.name().size());
    recipe_width = std::max(recipe_width, world.recipe().size());
  }
  const auto print_row = [&](std::string_view name, std::string_view recipe,
                             const auto& revision, const auto& bytes,
                             std::string_view seed, std::string_view created) {
    std::println(std::cout, "{:<{}}  {:<{}}  {:>10}  {:>12}  {:<6}  {}", name,
                 name_width, recipe, recipe_width, revision, bytes, seed,
                 created);
  };
  print_row("NAME", "RECIPE", "REVISION", "BYTES", "SEED", "CREATED");
  for (const v1::SavedWorld& world : worlds) {
    print_row(
        world.name(), world.recipe(), world.revision(), world.stored_bytes(),
        world.reveal_seed() ? "shown" : "hidden",
        absl::FormatTime("%Y-%m-%dT%H:%M:%SZ",
                         absl::FromUnixSeconds(world.create_time().seconds()),
                         absl::UTCTimeZone()));
  }
}

struct WorldCreateFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "name", name);
    source.DeclareUnsavedOnly(app);
    app.add_flag("--reveal-seed", reveal_seed, "Reveal the seed to players");
    AddFormatFlag(app, format);
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string name;
  WorldFlags source;
  bool reveal_seed = false;
  OutputFormat format = OutputFormat::kText;
};

absl::Status RunWorldCreate(const WorldCreateFlags& flags,
                            const LocalServer& local) {
  v1::CreateWorldRequest request;
  request.set_name(flags.name);
  request.set_reveal_seed(flags.reveal_seed);
  TERRANE_ASSIGN_OR_RETURN(*request.mutable_source(),
                           MakeWorldRef(flags.source, local));
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  TERRANE_RETURN_IF_ERROR(CheckSeedIsNotCode(server, request.source()));
  TERRANE_ASSIGN_OR_RETURN(const auto created, server.CreateWorld(request));
  if (flags.format == OutputFormat::kJson) return PrintJson(created);
  PrintWorldTable({&created.world(), 1});
  std::println(std::cout, "\nowner token: {}", created.owner_token());
  return absl::OkStatus();
}

struct WorldListFlags {
  void Declare(CLI::App& app) {
    AddFormatFlag(app, format);
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  OutputFormat format = OutputFormat::kText;
};

absl::Status RunWorldList(const WorldListFlags& flags) {
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  v1::ListWorldsResponse all;
  v1::ListWorldsRequest request;
  do {
    TERRANE_ASSIGN_OR_RETURN(const auto page, server.ListWorlds(request));
    all.mutable_worlds()->MergeFrom(page.worlds());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  if (flags.format == OutputFormat::kJson) return PrintJson(all);
  PrintWorldTable(std::vector(all.worlds().begin(), all.worlds().end()));
  return absl::OkStatus();
}

struct WorldUpdateFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "name", name);
    app.add_option("--recipe", recipe,
                   "A newer recipe that generates the same terrain")
        ->type_name("NAME|FILE");
    app.add_flag("--reveal-seed", reveal_seed, "Reveal the seed to players")
        ->excludes(app.add_flag("--hide-seed", hide_seed,
                                "Hide the seed from players"));
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string name;
  std::string recipe;
  bool reveal_seed = false;
  bool hide_seed = false;
};

absl::Status RunWorldUpdate(const WorldUpdateFlags& flags,
                            const LocalServer& local) {
  if (flags.recipe.empty() && !flags.reveal_seed && !flags.hide_seed)
    return absl::InvalidArgumentError(
        "specify --recipe, --reveal-seed or --hide-seed");
  TERRANE_ASSIGN_OR_RETURN(const v1::WorldRef source,
                           MakeWorldRef({.recipe = flags.recipe}, local));
  v1::UpdateWorldRequest request;
  request.set_name(flags.name);
  request.set_recipe(source.recipe());
  request.set_recipe_text(source.recipe_text());
  if (flags.reveal_seed || flags.hide_seed)
    request.set_reveal_seed(flags.reveal_seed);
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  TERRANE_ASSIGN_OR_RETURN(const auto updated, server.UpdateWorld(request));
  PrintWorldTable({&updated.world(), 1});
  return absl::OkStatus();
}

struct WorldDeleteFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "name", name);
    app.add_flag("--yes", confirmed, "Confirm the permanent deletion");
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string name;
  bool confirmed = false;
};

absl::Status RunWorldDelete(const WorldDeleteFlags& flags) {
  if (!flags.confirmed) {
    return absl::InvalidArgumentError(
        Format("this permanently deletes \"{}\" on {}, with all its "
               "edits; add --yes to confirm",
               flags.name, flags.server.address));
  }
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  return server.DeleteWorld(flags.name);
}

struct WorldBackupFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "name", name);
    AddOutputFlag(app, file, "The backup file to write");
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string name;
  std::string file;
};

absl::Status RunWorldBackup(const WorldBackupFlags& flags) {
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  // A backup contains the seed, which may be hidden.
  AtomicFileWriter files(AtomicFileWriter::kPrivate);
  TERRANE_RETURN_IF_ERROR(files.Add(flags.file, [&](std::ostream& file) {
    return server.BackupWorld(flags.name, [&](std::string_view fragment) {
      return file << fragment ? absl::OkStatus() : absl::CancelledError();
    });
  }));
  return files.Commit();
}

struct WorldRestoreFlags {
  void Declare(CLI::App& app) {
    AddWorldNameFlag(app, "name", name);
    app.add_option("file", file, "The backup file")
        ->type_name("FILE")
        ->required();
    server.DeclareRemoteOnly(app);
  }

  ServerFlags server;
  std::string name;
  std::string file;
};

absl::Status RunWorldRestore(const WorldRestoreFlags& flags) {
  constexpr size_t kFragmentBytes = size_t{256} << 10;
  const auto make_read_error = [&] {
    return absl::InvalidArgumentError(
        Format("cannot read {}: {}", flags.file,
               std::generic_category().message(errno)));
  };
  std::ifstream file(flags.file, std::ios::binary);
  if (!file) return make_read_error();
  const auto read_fragment = [&]() -> absl::StatusOr<std::string> {
    std::string fragment(kFragmentBytes, '\0');
    if (file.read(fragment.data(), kFragmentBytes).bad())
      return make_read_error();
    fragment.resize(file.gcount());
    return fragment;
  };
  TERRANE_ASSIGN_OR_RETURN(const auto server, ConnectRemote(flags.server));
  TERRANE_ASSIGN_OR_RETURN(const auto restored,
                           server.RestoreWorld(flags.name, read_fragment));
  PrintWorldTable({&restored.world(), 1});
  return absl::OkStatus();
}

}  // namespace

void AddWorldCommands(CommandGroup& commands) {
  CommandGroup world =
      commands.AddGroup("world", "Manage a server's saved worlds");
  world.AddCommand("create",
                   "Create a saved world; without --seed or --code, the seed "
                   "is random",
                   RunWorldCreate);
  world.AddCommand("list", "List the saved worlds", RunWorldList);
  world.AddCommand("update",
                   "Update a world's recipe, or reveal or hide its seed",
                   RunWorldUpdate);
  world.AddCommand("delete", "Delete a world permanently", RunWorldDelete);
  world.AddCommand("backup", "Write a world to a backup file", RunWorldBackup);
  world.AddCommand("restore", "Create a world from a backup file",
                   RunWorldRestore);
}

}  // namespace terrane::cli
