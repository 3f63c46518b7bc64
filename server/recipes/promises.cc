#include "server/recipes/promises.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/error_format.h"
#include "common/format.h"
#include "server/generator/stages/spawn/spawn_search.h"
#include "server/recipes/schema.h"

namespace terrane {
namespace {

using enum Param::Type;

constexpr Param kDetour = {"detour",
                           kInteger,
                           "512",
                           "The maximum distance in tiles that a path may go "
                           "outside the checked area.",
                           1,
                           4096};
constexpr const Param* kOneRegionParams[] = {&kDetour};

constexpr Param kRegion = {
    "region", kInteger,
    "1",      "The minimum number of tiles reachable from the spawn.",
    1,        100'000};
constexpr const Param* kSafeSpawnParams[] = {&kSpawnClearance, &kRegion};

constexpr Param kLiquids = {"liquids", kNames, Param::kOptional,
                            "The liquid tiles."};
constexpr const Param* kSurfaceSpawnParams[] = {&kLiquids};

constexpr Param kObjects = {"objects", kNames, Param::kOptional,
                            "The object kinds that must be reachable."};
constexpr Param kTiles = {"tiles", kNames, Param::kOptional,
                          "The tiles that must be reachable."};
constexpr Param kFrom = {"from", kNames, Param::kOptional,
                         "Object kinds. Paths then start just outside any such "
                         "object, instead of at the spawn."};
constexpr const Param* kReachableParams[] = {&kObjects, &kTiles, &kFrom,
                                             &kDetour};

constexpr Param kSteps = {
    "steps", kInteger, Param::kRequired, "The maximum path length.", 1, 512};
constexpr const Param* kNearSpawnParams[] = {&kObjects, &kTiles, &kSteps};

constexpr Param kSupportedTiles = {"tiles", kNames, Param::kRequired,
                                   "The tiles that need support."};
constexpr Param kOn = {"on", kNames, Param::kOptional,
                       "The supporting tiles; by default any solid tile."};
constexpr const Param* kGroundedParams[] = {&kSupportedTiles, &kOn};

constexpr Param kHeldLiquids = {"liquids", kNames, Param::kRequired,
                                "The liquid tiles."};
constexpr const Param* kHeldParams[] = {&kHeldLiquids};

constexpr PromiseKind kPromiseKinds[] = {
    {"one_region", "All walkable tiles form one 4-connected region.",
     kOneRegionParams},
    {"safe_spawn",
     "A spawn exists, and has the given clearance and reachable area.",
     kSafeSpawnParams},
    {"surface_spawn",
     "For side views: a spawn exists, with a solid tile below it and no solid "
     "or liquid tile from it to the top of the world.",
     kSurfaceSpawnParams},
    {"reachable",
     "Every such object and tile is reachable. A solid tile is reached from an "
     "adjacent tile, or through adjacent tiles that are also in `tiles`. "
     "An object that a `spawn` stage searches for must exist.",
     kReachableParams},
    {"near_spawn",
     "At least one of each such object kind and tile is within `steps` steps "
     "of the spawn.",
     kNearSpawnParams},
    {"grounded",
     "For side views: each connected group of these tiles, such as a tree, has "
     "a supporting tile directly below one of its tiles.",
     kGroundedParams},
    {"held",
     "For side views: each liquid tile has a liquid or solid tile below it and "
     "on both sides.",
     kHeldParams},
};

void CheckObjectKind(const std::string& name, ProgramBuilder& builder) {
  const std::vector<ObjectKind>& kinds = builder.description().object_kinds;
  if (std::ranges::contains(kinds, name, &ObjectKind::name)) return;
  builder.diagnostics().ReportError(
      FormatUnknownName("object kind", name, CollectNames(kinds)));
}

std::vector<std::string> ReadNames(const ParamReader& params,
                                   const Param& param,
                                   ProgramBuilder& builder) {
  constexpr int64_t kMaxNames = 256;
  std::vector<std::string> names = params.GetNames(param);
  params.SetErrorLocation(param);
  builder.diagnostics().ReportIfError(
      CheckRange("the number of names", std::ssize(names), 1, kMaxNames));
  for (std::string& name : names) {
    if (!builder.diagnostics().ok()) break;
    if (&param == &kObjects || &param == &kFrom) {
      CheckObjectKind(name, builder);
    } else {
      name = builder.GetQualifiedName(builder.layers().ResolveTile(name));
    }
  }
  return names;
}

// A kind that a spawn stage places must exist. For the i-th such stage, the
// numbers "KIND.i.x", ".y", ".width" and ".height" are its search area.
void AddRequiredObjects(const std::string& kind, const ProgramBuilder& builder,
                        Promise& promise) {
  const auto [first, last] = builder.required_objects().equal_range(kind);
  int index = 0;
  for (auto required = first; required != last; ++required, ++index) {
    const Rect& area = required->second;
    const std::string prefix = Format("{}.{}.", kind, index);
    promise.numbers.insert({{prefix + "x", area.x},
                            {prefix + "y", area.y},
                            {prefix + "width", area.width},
                            {prefix + "height", area.height}});
  }
}

}  // namespace

std::span<const PromiseKind> GetPromiseKinds() { return kPromiseKinds; }

void ReadPromise(const PromiseKind& kind, const ParamReader& params,
                 ProgramBuilder& builder) {
  Promise promise = {.kind = std::string(kind.name)};
  for (const Param* param : kind.params) {
    const std::string name(param->name);
    if (param->type == kInteger) {
      promise.numbers[name] = params.GetInteger(*param);
    } else if (params.Has(*param)) {
      promise.names[name] = ReadNames(params, *param, builder);
      if (kind.name != "reachable" || param == &kTiles) continue;
      for (const std::string& object : promise.names[name])
        AddRequiredObjects(object, builder, promise);
    }
  }
  params.SetErrorLocation();
  const bool needs_targets = kind.params.front() == &kObjects;
  if (needs_targets && !params.Has(kObjects) && !params.Has(kTiles))
    builder.diagnostics().ReportError(
        "has no targets; set `objects` or `tiles`");
  if (params.GetBool(schema::kWhen))
    builder.description().promises.push_back(std::move(promise));
}

}  // namespace terrane
