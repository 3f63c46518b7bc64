#include "client/tools/verify/verify.h"

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cli/progress.h"
#include "client/cli/world_session.h"
#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct VerifyFlags {
  void Declare(CLI::App& app) {
    world.Declare(app);
    AddAreaFlag(app, area);
    app.add_option("--seeds", seed_count,
                   "The number of seeds to check, starting at --seed")
        ->capture_default_str()
        ->check(CLI::Range(1, 1'000'000'000));
    server.Declare(app);
  }

  ServerFlags server;
  WorldFlags world;
  std::string area;
  int seed_count = 1;
};

// An integer seed is incremented; any other seed gets a numeric suffix.
std::string GetNthSeed(const std::string& first, int64_t n) {
  int64_t number = 0;
  if (absl::SimpleAtoi(first, &number) && number <= INT64_MAX - n)
    return absl::StrCat(number + n);
  return absl::StrCat(first, "-", n);
}

absl::StatusOr<std::vector<client::Violation>> VerifySeed(
    const client::Client& client, const v1::WorldRef& ref,
    const v1::World& world, const std::string& area_text) {
  // A world with few rows, such as a track, is checked over more columns.
  constexpr int64_t kSide = 512;
  const int64_t rows =
      world.height() > 0 ? std::min<int64_t>(world.height(), kSide) : kSide;
  TERRANE_ASSIGN_OR_RETURN(
      const v1::Area area,
      ChooseArea(area_text, world, kSide * kSide / rows, kSide));
  return client::VerifyPromises(client, ref, world, area);
}

absl::Status RunVerify(const VerifyFlags& flags, const LocalServer& local) {
  WorldFlags first = flags.world;
  if (first.seed.empty() && first.code.empty() && first.name.empty())
    first.seed = "1";
  if (!first.name.empty() && flags.seed_count > 1)
    return absl::InvalidArgumentError(
        "a saved world has one seed: --seeds cannot be combined with --world");
  TERRANE_ASSIGN_OR_RETURN(const WorldSession session,
                           OpenWorld(flags.server, first, local));
  const client::Client& client = session.client;

  int64_t failed_seed_count = 0;
  v1::WorldRef ref = session.ref;
  v1::World world = session.world;
  ProgressBar progress(flags.seed_count, "seeds");
  for (int64_t n = 0; n < flags.seed_count; ++n) {
    if (n > 0) {
      ref = ExpandSeedCode(session);
      ref.set_seed(GetNthSeed(session.world.seed(), n));
      TERRANE_ASSIGN_OR_RETURN(world, client.DescribeWorld(ref));
    }
    TERRANE_ASSIGN_OR_RETURN(const std::vector<client::Violation> violations,
                             VerifySeed(client, ref, world, flags.area));
    for (const client::Violation& violation : violations) {
      progress.Clear();
      std::println(std::cout, "{}: seed {} at {},{}: {}", violation.promise,
                   world.seed(), violation.x, violation.y, violation.cause);
      std::cout.flush();
    }
    failed_seed_count += violations.empty() ? 0 : 1;
    progress.Advance();
  }
  progress.Clear();

  const std::string seeds = absl::StrCat(
      flags.seed_count, flags.seed_count == 1 ? " seed" : " seeds");
  if (failed_seed_count > 0) {
    return absl::FailedPreconditionError(absl::StrCat(
        "promises are violated in ", failed_seed_count, " of ", seeds));
  }
  std::set<std::string> kinds = {"seams"};
  for (const v1::Promise& promise : world.promises())
    kinds.insert(promise.kind());
  std::println(std::cout, "kept in {}: {}", seeds, absl::StrJoin(kinds, ", "));
  return absl::OkStatus();
}

}  // namespace

void AddVerifyCommand(CommandGroup& commands) {
  commands.AddCommand(
      "verify", "Check a recipe's promises on the generated tiles", RunVerify);
}

}  // namespace terrane::cli
