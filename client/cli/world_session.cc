#include "client/cli/world_session.h"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "client/cli/connect.h"
#include "client/cli/progress.h"
#include "client/cpp/areas.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

bool IsRecipePath(const std::string& recipe) {
  return recipe.ends_with(".toml") || recipe.contains('/');
}

// Parses exactly `kCount` comma-separated integers.
template <size_t kCount>
std::optional<std::array<int32_t, kCount>> ParseIntegers(
    const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, ',');
  if (parts.size() != kCount) return std::nullopt;
  std::array<int32_t, kCount> numbers = {};
  for (size_t i = 0; i < kCount; ++i) {
    if (!absl::SimpleAtoi(parts[i], &numbers[i])) return std::nullopt;
  }
  return numbers;
}

}  // namespace

absl::StatusOr<v1::WorldRef> MakeWorldRef(const WorldFlags& flags,
                                          const LocalServer& local) {
  v1::WorldRef ref;
  ref.set_recipe(flags.recipe);
  ref.set_seed(flags.seed);
  ref.set_code(flags.code);
  ref.set_name(flags.name);
  if (IsRecipePath(flags.recipe)) {
    TERRANE_ASSIGN_OR_RETURN(const auto recipe, local.LoadRecipe(flags.recipe));
    ref.set_recipe(recipe.name);
    ref.set_recipe_text(recipe.text);
  }
  for (const std::string& setting : flags.settings) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      return absl::InvalidArgumentError(
          Format("--set takes KEY=VALUE, not \"{}\"", setting));
    }
    (*ref.mutable_settings())[setting.substr(0, equals)] =
        setting.substr(equals + 1);
  }
  return ref;
}

absl::Status CheckSeedIsNotCode(const client::Client& client,
                                const v1::WorldRef& ref) {
  // A code is a recipe's name, a dash and digits.
  if (ref.seed().find('-', 1) == std::string::npos) return absl::OkStatus();
  v1::WorldRef as_code;
  as_code.set_code(ref.seed());
  as_code.set_recipe_text(ref.recipe_text());
  // FAILED_PRECONDITION is for a valid code of a recipe that has since changed.
  const absl::Status status = client.DescribeWorld(as_code).status();
  if (!status.ok() && !absl::IsFailedPrecondition(status))
    return absl::OkStatus();
  return absl::InvalidArgumentError(Format(
      "--seed \"{}\" is a seed code; give it with --code instead", ref.seed()));
}

absl::StatusOr<WorldSession> OpenWorld(const ServerFlags& server,
                                       const WorldFlags& world,
                                       const LocalServer& local) {
  TERRANE_ASSIGN_OR_RETURN(v1::WorldRef ref, MakeWorldRef(world, local));
  TERRANE_ASSIGN_OR_RETURN(client::Client client, Connect(server, local, ref));
  TERRANE_RETURN_IF_ERROR(CheckSeedIsNotCode(client, ref));
  TERRANE_ASSIGN_OR_RETURN(v1::World description, client.DescribeWorld(ref));
  return WorldSession{std::move(client), std::move(ref),
                      std::move(description)};
}

v1::WorldRef ExpandSeedCode(const WorldSession& session) {
  if (session.ref.code().empty()) return session.ref;
  v1::WorldRef ref = session.ref;
  ref.clear_code();
  ref.set_recipe(session.world.recipe());
  ref.set_seed(session.world.seed());
  *ref.mutable_settings() = session.world.settings();
  return ref;
}

absl::StatusOr<v1::Area> ChooseArea(const std::string& text,
                                    const v1::World& world, int64_t width,
                                    int64_t height) {
  if (text.empty()) {
    return client::AroundSpawn(world, world.width() > 0 ? world.width() : width,
                               world.height() > 0 ? world.height() : height);
  }
  const auto [x, y, columns, rows] =
      ParseIntegers<4>(text).value_or(std::array<int32_t, 4>());
  if (columns > 0 && rows > 0) return client::MakeArea(x, y, columns, rows);
  return absl::InvalidArgumentError(Format(
      "--area takes X,Y,W,H, four 32-bit integers with positive W and H, "
      "not \"{}\"",
      text));
}

absl::StatusOr<v1::Point> ParsePoint(const std::string& text) {
  const auto numbers = ParseIntegers<2>(text);
  if (!numbers) {
    return absl::InvalidArgumentError(
        Format("a position is X,Y, two 32-bit integers, not \"{}\"", text));
  }
  v1::Point point;
  point.set_x(numbers->front());
  point.set_y(numbers->back());
  return point;
}

absl::StatusOr<client::Region> ReadArea(const WorldSession& session,
                                        const v1::Area& area) {
  const v1::GetChunksRequest chunks =
      client::MakeGetChunksRequest(session.world, area);
  ProgressBar progress(int64_t{chunks.width()} * chunks.height(), "chunks");
  return client::ReadRegion(session.client, session.ref, session.world, area,
                            [&] { progress.Advance(); });
}

}  // namespace terrane::cli
