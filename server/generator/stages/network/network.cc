#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/grid/hash.h"
#include "server/generator/stages/network/random_curve.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::network_stage {
namespace {

using enum Param::Type;

constexpr Param kBetween = {
    "between", kName, Param::kRequired,
    "The sites stage whose site centers are connected."};
constexpr Param kWidth = {"width", kInteger, "2", "The line width in tiles.",
                          1,       16};
constexpr Param kWander = {
    "wander", kNumber,
    "0.4",    "0 is straight; 1 deviates by up to half a line's length.",
    0,        1};
constexpr Param kLoops = {
    "loops",
    kNumber,
    "1",
    "Below 1, up to a quarter of the lines are omitted. The ends of an omitted "
    "line stay connected through the other three sides of its square of sites.",
    0,
    1};
constexpr Param kWhere = {
    "where", kCondition, "true",
    "Must be true at a line's control points, which are about 10 to 20 tiles "
    "apart. Narrower obstacles, such as rivers, may be crossed."};
constexpr Param kShare = {
    "share",
    kNumber,
    "1",
    "The fraction of the control points at which `where` must be true.",
    0,
    1};
constexpr Param kTries = {
    "tries",
    kInteger,
    "1",
    "The number of random curves that are tried before a line is omitted.",
    1,
    16};
constexpr const Param* kParams[] = {&kBetween, &kWidth, &kWander, &kLoops,
                                    &kWhere,   &kShare, &kTries};

// Stores a short line as a bitmap, which is faster to draw. A long line stays a
// Polyline, because its bitmap would take kilobytes.
void StoreLine(Polyline line, Plan& plan) {
  constexpr int64_t kMaxBitmapWords = 128;
  if (MutableMask::GetWordCount(line.rect()) <= kMaxBitmapWords) {
    line.Draw(plan.masks.emplace_back(line.rect()).mutable_mask());
  } else {
    plan.lines.push_back(std::move(line));
  }
}

// The graph node of the stage. Each cell's plan has the lines that start at its
// sites.
struct Network {
  FeatureSet operator()(Evaluation& evaluation, const Rect& rect) const {
    FeatureSetBuilder output(evaluation.arena(), rect, 1);
    const auto draw = [&](Point cell) {
      const Plan& plan = evaluation.GetPlan(
          salt, cell, [&] { return PlanCell(evaluation, cell); });
      WorkMeter::Charge(4 * (std::ssize(plan.masks) + std::ssize(plan.lines)));
      for (const Bitmap& line : plan.masks) {
        if (line.rect().Overlaps(rect))
          output.mutable_mask(0).Draw(line.mask());
      }
      for (const Polyline& line : plan.lines) {
        if (line.rect().Overlaps(rect)) line.Draw(output.mutable_mask(0));
      }
    };
    const CellGrid& grid = sites->grid;
    const uint64_t key = evaluation.DeriveKey(sites->grid_salt);
    if (sites->parents) {
      // Lines of nested sites stay inside their parents.
      grid.ForEachCell(key, rect, [&](Point cell) {
        if (sites->parents->AnyOverlaps(evaluation, cell, rect)) draw(cell);
      });
      return output.Finish();
    }
    // Lines run rightward and downward, so include the cells to the left and
    // above.
    const Rect cells =
        grid.GetOverlappingCells(key, rect.Expand(GetMaxOverhang()));
    for (int64_t y = cells.y - 1; y < cells.bottom(); ++y) {
      for (int64_t x = y < cells.y ? cells.x : cells.x - 1; x < cells.right();
           ++x) {
        // Skip cells without sites, whose empty plans would fill the cache.
        if (grid.Contains({x, y}) &&
            !(sites->planned &&
              sites->get_cell_sites(evaluation, {x, y}).empty()))
          draw({x, y});
      }
    }
    return output.Finish();
  }

  // Returns how far a line may extend outside the two cells that it connects.
  int64_t GetMaxOverhang() const { return sites->grid.spacing() / 8; }

  Plan PlanCell(Evaluation& evaluation, Point cell) const {
    Plan plan;
    HashRng rng(Hash(evaluation.DeriveKey(salt), cell));
    const CellGrid& grid = sites->grid;
    const uint64_t key = evaluation.DeriveKey(sites->grid_salt);
    for (const Object& site : sites->get_cell_sites(evaluation, cell)) {
      if (sites->parents) {
        for (const Object& parent :
             sites->parents->get_cell_sites(evaluation, cell)) {
          WorkMeter::Charge(4);
          if (parent.rect.Contains(site.rect))
            ConnectSites(evaluation, site, parent, parent.rect, rng, plan);
        }
        continue;
      }
      for (const Point next :
           {Point{cell.x + 1, cell.y}, Point{cell.x, cell.y + 1}}) {
        if (!grid.Contains(next) || IsOmitted(evaluation, cell, next)) continue;
        const Rect bounds = grid.GetCellRect(key, cell)
                                .Union(grid.GetCellRect(key, next))
                                .Expand(GetMaxOverhang());
        for (const Object& other : sites->get_cell_sites(evaluation, next))
          ConnectSites(evaluation, site, other, bounds, rng, plan);
      }
    }
    return plan;
  }

  // Color the 2x2 squares of cells like a checkerboard. Each line is then a
  // side of exactly one black square, and each black square omits at most one
  // of its four sides, which preserves connectivity.
  bool IsOmitted(Evaluation& evaluation, Point cell, Point next) const {
    if (loops >= kOne) return false;
    const bool horizontal = next.x != cell.x;
    const bool black = ((cell.x + cell.y) & 1) == 0;
    const Point square = black ? cell
                               : Point{cell.x - (horizontal ? 0 : 1),
                                       cell.y - (horizontal ? 1 : 0)};
    HashRng rng(Hash(~evaluation.DeriveKey(salt), square));
    if (rng.NextBool(loops) ||
        rng.NextInRange(0, 3) != (horizontal ? 2 : 0) + (black ? 1 : 0))
      return false;
    const Point corners[] = {square,
                             {square.x + 1, square.y},
                             {square.x, square.y + 1},
                             {square.x + 1, square.y + 1}};
    return std::ranges::all_of(corners, [&](Point corner) {
      return sites->grid.Contains(corner) &&
             !sites->get_cell_sites(evaluation, corner).empty();
    });
  }

  void ConnectSites(Evaluation& evaluation, const Object& from,
                    const Object& to, const Rect& bounds, HashRng& rng,
                    Plan& plan) const {
    const Point start = from.rect.center();
    const Point end = to.rect.center();
    const Rect ends = Rect::FromPoint(start).Union(Rect::FromPoint(end));
    const Rect clipped_bounds = bounds.Intersect(world_interior);
    for (int64_t attempt = 0; attempt < tries; ++attempt) {
      const RandomCurve line(
          start, end, wander,
          clipped_bounds.empty() ? ends : clipped_bounds.Union(ends), rng);
      if (where && !IsRouteAllowed(evaluation, line.GetControlPoints()))
        continue;
      StoreLine(line.ToPolyline(), plan);
      return;
    }
  }

  bool IsRouteAllowed(Evaluation& evaluation,
                      std::span<const Point> control_points) const {
    int64_t allowed_failures =
        std::ssize(control_points) * (kOne - min_fraction) / kOne;
    return std::ranges::all_of(control_points, [&](Point tile) {
      const Arena::Scope scope(evaluation.arena());
      return evaluation.EvaluateMask(where, Rect::FromPoint(tile)).At(tile) ||
             allowed_failures-- > 0;
    });
  }

  uint64_t salt = 0;
  std::shared_ptr<const SiteSet> sites;
  Rect world_interior;  // Keeps the full line width inside the world.
  int32_t wander = 0;
  int32_t loops = 0;
  int32_t min_fraction = 0;
  int64_t tries = 0;
  MaskQuery where;
};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  OpBuilder& ops = builder.ops();
  const int64_t width = params.GetInteger(kWidth);
  Network network = {builder.NextSalt(),
                     builder.FindSites(params.GetString(kBetween)),
                     builder.GetExtent().Expand(-(width / 2) - 1),
                     params.GetFieldValue(kWander),
                     params.GetFieldValue(kLoops),
                     params.GetFieldValue(kShare),
                     params.GetInteger(kTries)};
  if (!network.sites) return;
  if (const MaskId where = params.GetCondition(kWhere);
      where != OpBuilder::kAlways) {
    network.where = builder.graph().CreateQuery(where);
  }
  MaskId lines = ops.ExtractMask(
      builder.graph().AddNode({network.sites->footprints}, network), 0);
  if (width % 2 == 0) {
    lines = ops.Or(lines, ops.SampleAtOffset(lines, -1, 0));
    lines = ops.Or(lines, ops.SampleAtOffset(lines, 0, -1));
  }
  builder.DefineOutput(ops.Dilate(lines, (width - 1) / 2, (width - 1) / 2));
}

}  // namespace

StageKind GetKind() {
  return {"network",
          "Outputs a mask of random curves, for roads, tunnels or canals. Each "
          "site is connected to the sites of the four adjacent cells; a nested "
          "site is connected to its parent's center. If every cell has a site "
          "and `where` is omitted, the lines form one connected network.",
          kParams, BuildStage};
}

}  // namespace terrane::network_stage
