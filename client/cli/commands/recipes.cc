#include <iostream>
#include <string>

#include "client/cli/commands/commands.h"
#include "client/cli/connect.h"
#include "client/cli/flags.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct RecipesFlags {
  void Declare(CLI::App& app) {
    app.add_option("name", name, "Print this recipe's TOML");
    server.Declare(app);
  }

  ServerFlags server;
  std::string name;
};

void PrintSetting(const v1::Setting& setting) {
  std::string value = Format("{:.10g}", setting.default_value());
  std::string range =
      Format("{}{:.10g} to {:.10g}", setting.allow_zero() ? "0, or " : "",
             setting.min(), setting.max());
  if (setting.type() == v1::SETTING_TYPE_BOOL) {
    value = setting.default_value() != 0 ? "true" : "false";
    range = "true or false";
  }
  std::println(std::cout, "  {:<24} {:<20} {}", setting.name() + "=" + value,
               range, setting.about());
}

absl::Status RunRecipes(const RecipesFlags& flags, const LocalServer& local) {
  // The text of an operator's own recipe needs the admin token.
  TERRANE_ASSIGN_OR_RETURN(
      const auto server,
      flags.server.address.empty()
          ? Connect(flags.server, local)
          : ConnectRemote(flags.server,
                          /*requires_token=*/!flags.name.empty()));
  v1::ListRecipesRequest request;
  request.set_name(flags.name);
  TERRANE_ASSIGN_OR_RETURN(const v1::ListRecipesResponse listed,
                           server.ListRecipes(request));
  for (const char* separator = "";
       const v1::Recipe& recipe : listed.recipes()) {
    if (flags.name.empty()) {
      std::println(std::cout, "{}{}: {}", separator, recipe.name(),
                   recipe.about());
      for (const v1::Setting& setting : recipe.settings())
        PrintSetting(setting);
      separator = "\n";
    } else if (recipe.text().empty()) {
      return absl::UnauthenticatedError(Format(
          "the text of recipe \"{}\" needs the admin token", recipe.name()));
    } else {
      std::cout << recipe.text();
    }
  }
  return absl::OkStatus();
}

}  // namespace

void AddRecipesCommand(CommandGroup& commands) {
  commands.AddCommand("recipes",
                      "List the recipes and their settings, or print one",
                      RunRecipes);
}

}  // namespace terrane::cli
