#include <string>
#include <utility>
#include <vector>

#include "common/status_macros.h"
#include "server/base/thread_pool.h"
#include "server/recipes/presets.h"
#include "server/rpc/call_context.h"
#include "server/rpc/stream.h"
#include "server/service/auth/authorized_resolver.h"
#include "server/service/handlers/handlers.h"
#include "server/service/worlds/recipe_registry.h"

namespace terrane {
namespace {

v1::SettingType ToSettingTypeProto(const Setting& setting) {
  switch (setting.type) {
    case Setting::Type::kNumber:
      return v1::SETTING_TYPE_NUMBER;
    case Setting::Type::kInteger:
      return v1::SETTING_TYPE_WHOLE;
    case Setting::Type::kBool:
      return v1::SETTING_TYPE_BOOL;
  }
  return v1::SETTING_TYPE_UNSPECIFIED;
}

void WriteRecipeProto(const Recipe& recipe, v1::Recipe& message) {
  message.set_name(recipe.name());
  message.set_about(recipe.about());
  for (const Setting& setting : recipe.settings()) {
    v1::Setting& added = *message.add_settings();
    added.set_name(setting.name);
    added.set_about(setting.about);
    added.set_type(ToSettingTypeProto(setting));
    added.set_default_value(setting.default_value);
    added.set_min(setting.min);
    added.set_max(setting.max);
    added.set_allow_zero(setting.allow_zero);
  }
}

StreamOr ListRegisteredRecipes(const RecipeRegistry& recipes,
                               const std::string& requested_name,
                               bool is_admin) {
  v1::ListRecipesResponse response;
  for (const auto& name : requested_name.empty()
                              ? recipes.ListNames()
                              : std::vector{requested_name}) {
    const auto found = recipes.Find(name);
    // The recipe may have been removed since ListNames().
    if (!found.ok() && requested_name.empty()) continue;
    TERRANE_ASSIGN_OR_RETURN(const auto recipe, found);
    v1::Recipe& added = *response.add_recipes();
    WriteRecipeProto(*recipe, added);
    // The operator's own recipes are private.
    if (!requested_name.empty() && (is_admin || recipe == FindPreset(name)))
      added.set_text(recipe->text());
  }
  return MakeReplyStream(response.SerializeAsString());
}

StreamOr DescribeRecipeText(const v1::ListRecipesRequest& request) {
  TERRANE_ASSIGN_OR_RETURN(
      const auto recipe,
      ParseRecipeText(request.name(), request.recipe_text()));
  v1::ListRecipesResponse response;
  WriteRecipeProto(*recipe, *response.add_recipes());
  return MakeReplyStream(response.SerializeAsString());
}

}  // namespace

StreamOr ListRecipesHandler::Handle(const CallContextPtr& call,
                                    Request request) const {
  TERRANE_RETURN_IF_ERROR(CheckRecipeTextAllowed(request.recipe_text(), *call));
  // Run on a worker, because a preset is parsed on first use.
  return scheduler.Defer(
      Priority::kCall, call,
      [*this, is_admin = call->is_admin(), request = std::move(request)] {
        return request.recipe_text().empty()
                   ? ListRegisteredRecipes(recipes, request.name(), is_admin)
                   : DescribeRecipeText(request);
      });
}

}  // namespace terrane
