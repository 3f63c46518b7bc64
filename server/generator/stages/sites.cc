

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "common/format.h"
#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/graph/site_set.h"
#include "server/generator/grid/hash.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::sites_stage {
namespace {

using enum Param::Type;

constexpr Param kSpacing = {
    "spacing",
    kInteger,
    "128",
    "The approximate side of the grid cells. Each cell has at most one site.",
    16,
    4096};
constexpr Param kWithin = {
    "within", kName, Param::kOptional,
    "An earlier sites stage, whose sites are used instead of grid cells."};
constexpr Param kCount = {
    "count", kInteger,
    "1",     "With `within`: the maximum number of sites per parent site.",
    1,       64};
constexpr Param kMinWidth = {
    "min_width", kInteger, "1", "The minimum width of a site.", 1, 256};
constexpr Param kMaxWidth = {"max_width",
                             kInteger,
                             Param::kOptional,
                             "The maximum; defaults to the minimum.",
                             1,
                             256};
constexpr Param kMinHeight = {
    "min_height", kInteger, "1", "The minimum height of a site.", 1, 256};
constexpr Param kMaxHeight = {"max_height",
                              kInteger,
                              Param::kOptional,
                              "The maximum; defaults to the minimum.",
                              1,
                              256};
constexpr Param kGap = {"gap",
                        kInteger,
                        "2",
                        "The minimum number of tiles between two sites. Half "
                        "of it is kept free inside each cell's border.",
                        0,
                        2048};
constexpr Param kChance = {
    "chance", kNumber,
    "1",      "The probability that a cell attempts to place a site.",
    0,        1};
constexpr Param kTries = {
    "tries", kInteger,
    "1",     "The number of random placements that a cell tries.",
    1,       256};
constexpr Param kWhere = {
    "where", kCondition, "true",
    "Must be true on the site's tiles. It is evaluated only for the attempted "
    "placements, and adds no margin."};
constexpr Param kShare = {"share",
                          kNumber,
                          "1",
                          "The fraction of a site on which `where` must be "
                          "true. It must always be true at the center.",
                          0,
                          1};
constexpr Param kObject = {"object", kName, Param::kOptional,
                           "If set, each site is also an object of this kind."};
constexpr const Param* kParams[] = {
    &kSpacing,   &kWithin,    &kCount, &kMinWidth, &kMaxWidth,
    &kMinHeight, &kMaxHeight, &kGap,   &kChance,   &kTries,
    &kWhere,     &kShare,     &kObject};

using SizeRange = std::pair<int64_t, int64_t>;
using SiteList = absl::InlinedVector<Object, 1>;

struct SitePlacer {
  // Appends the sites of `container`, a grid cell or a parent site. If
  // `evaluate_once` is set, `where` is evaluated once for the container rather
  // than once per attempt.
  void PlaceSites(Evaluation& evaluation, const Rect& container,
                  bool evaluate_once, SiteList& sites) const {
    WorkMeter::Charge(CellGrid::kWorkPerCell);
    const Rect interior = container.Expand(-CeilDiv(gap, 2));
    const Point corner = {container.x, container.y};
    HashRng rng(Hash(evaluation.DeriveKey(salt), corner));
    if (!rng.NextBool(chance) || interior.width < widths.first ||
        interior.height < heights.first)
      return;
    const Arena::Scope container_scope(evaluation.arena());
    std::optional<Mask> container_mask;
    if (evaluate_once && where)
      container_mask = evaluation.EvaluateMask(where, interior);
    const int64_t first_index = std::ssize(sites);
    for (int64_t attempt = 0;
         attempt < tries && std::ssize(sites) - first_index < count;
         ++attempt) {
      WorkMeter::Charge(24 + (4 * (std::ssize(sites) - first_index)));
      Rect site;
      site.width = rng.NextInRange(widths.first,
                                   std::min(widths.second, interior.width));
      site.height = rng.NextInRange(heights.first,
                                    std::min(heights.second, interior.height));
      site.x = rng.NextInRange(interior.x, interior.right() - site.width);
      site.y = rng.NextInRange(interior.y, interior.bottom() - site.height);
      const auto too_close = [&](const Object& other) {
        return other.rect.Overlaps(site.Expand(gap));
      };
      if (std::any_of(sites.begin() + first_index, sites.end(), too_close))
        continue;
      const Arena::Scope scope(evaluation.arena());
      if (where &&
          !IsSuitable(container_mask ? *container_mask
                                     : evaluation.EvaluateMask(where, site),
                      site))
        continue;
      sites.push_back({MakeObjectId(salt, corner, attempt), kind, site});
    }
  }

  bool IsSuitable(const Mask& mask, const Rect& site) const {
    return mask.At(site.center()) &&
           mask.Count(site) * kOne >= min_fraction * site.width * site.height;
  }

  uint64_t salt = 0;
  SizeRange widths;
  SizeRange heights;
  int64_t count = 1;
  int64_t gap = 0;
  int32_t chance = 0;
  int64_t tries = 0;
  int64_t min_fraction = 0;
  int kind = 0;
  MaskQuery where;
};

SitePlacer ReadSitePlacer(const ParamReader& params, ProgramBuilder& builder) {
  const auto read_range = [&](const Param& min_param, const Param& max_param) {
    return params.GetIntegerRange(
        min_param, params.Has(max_param) ? max_param : min_param);
  };
  SitePlacer placer = {builder.NextSalt(),
                       read_range(kMinWidth, kMaxWidth),
                       read_range(kMinHeight, kMaxHeight),
                       params.GetInteger(kCount),
                       params.GetInteger(kGap),
                       params.GetFieldValue(kChance),
                       params.GetInteger(kTries),
                       params.GetFieldValue(kShare)};
  if (params.Has(kObject))
    placer.kind = builder.RegisterObjectKind(params.GetString(kObject));
  const MaskId where = params.GetCondition(kWhere);
  const bool starts_at_zero =
      builder.description().width == 0 && builder.description().bounds.x == 0;
  if (where != OpBuilder::kAlways || starts_at_zero) {
    placer.where = builder.graph().CreateQuery(
        builder.ops().AndNot(where, builder.GetOutsideMask()));
  }
  if (!params.Has(kWithin) && placer.count > 1)
    params.ReportError(kCount,
                       "requires `within`; for more sites, reduce `spacing`");
  if (params.Has(kWithin) && params.Has(kSpacing))
    params.ReportError(kSpacing, "has no effect with `within`");
  const int64_t min_spacing =
      std::max(placer.widths.first, placer.heights.first) +
      (2 * CeilDiv(placer.gap, 2));
  if (!params.Has(kWithin) && min_spacing > params.GetInteger(kSpacing)) {
    params.ReportError(
        kSpacing,
        Format("must be at least {} to fit the smallest site and its gap",
               min_spacing));
  }
  return placer;
}

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  const SitePlacer placer = ReadSitePlacer(params, builder);
  const std::shared_ptr<const SiteSet> parents =
      params.Has(kWithin) ? builder.FindSites(params.GetString(kWithin))
                          : nullptr;
  const CellGrid grid =
      parents ? parents->grid
              : CellGrid(builder.description(), params.GetInteger(kSpacing));
  const uint64_t grid_salt = parents ? parents->grid_salt : placer.salt;

  // Without a condition or parents, recomputing a cell is cheaper than caching
  // a plan.
  const bool planned = parents || placer.where;
  const auto get_cell_sites = [=](Evaluation& evaluation,
                                  Point cell) -> std::span<const Object> {
    const auto place_sites = [&] {
      SiteList placed;
      if (!parents) {
        placer.PlaceSites(
            evaluation, grid.GetCellRect(evaluation.DeriveKey(grid_salt), cell),
            false, placed);
        return placed;
      }
      for (const Object& parent : parents->get_cell_sites(evaluation, cell))
        placer.PlaceSites(evaluation, parent.rect, true, placed);
      return placed;
    };
    if (!planned) return evaluation.arena().Copy<Object>(place_sites());
    const auto make = [&] {
      const SiteList placed = place_sites();
      return Plan{.objects = {placed.begin(), placed.end()}};
    };
    return evaluation.GetPlan(placer.salt, cell, make).objects;
  };
  const auto sites = std::make_shared<SiteSet>(
      SiteSet{grid, grid_salt, get_cell_sites, parents,
              std::min(placer.widths.first, placer.heights.first), planned});

  // The input is never read. It only adds the recursion into the parents to the
  // graph's depth.
  const FeatureSetId features = builder.graph().AddNode(
      {parents ? parents->footprints : OpBuilder::kNever},
      [sites](Evaluation& evaluation, const Rect& rect) {
        FeatureSetBuilder output(evaluation.arena(), rect, 1);
        sites->ForEach(evaluation, rect, [&](const Object& site) {
          output.mutable_mask(0).Fill(site.rect);
          output.Add(site);
        });
        return output.Finish();
      });
  sites->footprints = builder.ops().ExtractMask(features, 0);
  if (params.Has(kObject)) builder.AddObjects(features);
  builder.DefineOutput(sites->footprints);
  builder.DefineOutput(builder.ops().MakeObjectRandomField(features), "roll");
  builder.DefineSites(sites);
}

}  // namespace

StageKind GetKind() {
  return {"sites",
          "Places spaced points or rectangles, such as villages, houses or "
          "tunnel junctions. Outputs the mask of their tiles, and the field "
          "`NAME.roll`, which has one random value in [0, 1) per site and is 1 "
          "elsewhere. `network`, `rooms` and other `sites` stages refer to the "
          "sites by the stage's name.",
          kParams, BuildStage};
}

}  // namespace terrane::sites_stage
