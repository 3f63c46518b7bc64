#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/stages/prefab.h"
#include "server/generator/stages/scatter/scatter_sampler.h"
#include "server/generator/stages/stage_registry.h"

namespace terrane::scatter_stage {
namespace {

using enum Param::Type;

constexpr Param kWeight = {
    "weight", kNumber,
    "1",      "Its weight relative to the other items whose `where` is true.",
    0,        1000};
constexpr Param kItemWhere = {"where", kCondition, "true",
                              "Where this item can be selected."};
constexpr const Param* kItemParams[] = {
    &kPrefabTile,   &kPrefabObject, &kPrefabStamp, &kPrefabLegend,
    &kPrefabAnchor, &kWeight,       &kItemWhere};

constexpr Param kWhere = {"where", kCondition, "true",
                          "Where any item can be placed."};
constexpr Param kChance = {"chance", kField, Param::kRequired,
                           "The probability, from 0 to 1, that such a tile is "
                           "a candidate for an item."};
constexpr Param kSpacing = {"spacing",
                            kInteger,
                            "0",
                            "The minimum number of tiles between two items. Of "
                            "two closer items, one is dropped.",
                            0,
                            32};
constexpr Param kOn = {"on", kCondition, "not solid",
                       "Must be true on every tile that an item covers."};
constexpr Param kKeepPaths = {
    "keep_paths", kBool, "true",
    "Preserves connectivity: a solid tile is omitted where it would block a "
    "path, and a stamp with solid tiles needs a walkable border. Disable it in "
    "a side view."};
constexpr Param kItems = {.name = "items",
                          .type = kTables,
                          .default_text = Param::kRequired,
                          .description = "The items to select from.",
                          .min = 1,
                          .max = 255,
                          .fields = kItemParams};
constexpr const Param* kParams[] = {&kWhere, &kChance,    &kSpacing,
                                    &kOn,    &kKeepPaths, &kItems};

struct Item {
  Prefab prefab;
  bool blocks_paths = false;  // Solid, and `keep_paths` is set.
  MaskId anchors;
};

// Returns a subset of `candidates` that can all become solid without
// disconnecting a path. The simple point test is valid only while a tile's 8
// neighbors do not change, so unless the candidates are `nonadjacent`, they are
// processed in four passes by the parity of x and y.
MaskId FilterPathPreserving(OpBuilder& ops, MaskId candidates, MaskId solid,
                            bool nonadjacent) {
  if (nonadjacent)
    return ops.And(candidates, ops.Or(solid, ops.FindSimplePoints(solid)));
  for (int pass = 0; pass < 4; ++pass) {
    const MaskId batch =
        ops.And(candidates, ops.MakeParityMask(pass % 2, pass / 2));
    solid = ops.Or(solid, ops.And(batch, ops.FindSimplePoints(solid)));
  }
  return ops.And(candidates, solid);
}

// The graph node that draws each item at its anchors. A multi-tile prefab is
// drawn only where it fits.
struct PrefabPlacer {
  FeatureSet operator()(Evaluation& evaluation, const Rect& rect) const {
    FeatureSetBuilder output(evaluation.arena(), rect, mask_count);
    for (const Item& item : items) {
      const Mask& anchors = evaluation.Get(item.anchors);
      const Prefab& prefab = item.prefab;
      if (anchors.empty()) continue;
      if (prefab.is_single_tile() && prefab.objects.empty()) {
        for (const Prefab::Cell& cell : prefab.cells)
          output.mutable_mask(cell.mask_index).Draw(anchors, rect);
        continue;
      }
      anchors.ForEach(
          rect.Expand(GetAnchorMargin(prefab.box)), [&](Point anchor) {
            if (prefab.is_single_tile() || CanPlace(evaluation, item, anchor))
              prefab.Draw(output, anchor, salt);
          });
    }
    return output.Finish();
  }

  bool CanPlace(Evaluation& evaluation, const Item& item, Point anchor) const {
    const Rect box = item.prefab.box.Translate(anchor.x, anchor.y);
    const Mask& available_mask = evaluation.Get(available);
    WorkMeter::Charge(32 + (2 * std::ssize(item.prefab.cells)));
    available_mask.CheckCovers(box);
    if (item.blocks_paths)
      return available_mask.All(box) &&
             !evaluation.Get(solid).Any(box.Expand(1));
    return std::ranges::all_of(
        item.prefab.cells, [&](const Prefab::Cell& cell) {
          return available_mask.At(
              {anchor.x + cell.position.x, anchor.y + cell.position.y});
        });
  }

  // Returns how far outside a rectangle an anchor can be while `box` still
  // overlaps it.
  static Margin GetAnchorMargin(const Rect& box) {
    return {box.right() - 1, box.bottom() - 1, -box.x, -box.y};
  }

  std::vector<Input> GetInputs() const {
    std::vector<Input> inputs;
    for (const Item& item : items) {
      const Rect& box = item.prefab.box;
      inputs.emplace_back(item.anchors, GetAnchorMargin(box));
      if (item.prefab.is_single_tile()) continue;
      inputs.emplace_back(available,
                          Margin::Symmetric(box.width - 1, box.height - 1));
      if (item.blocks_paths)
        inputs.emplace_back(solid, Margin::Symmetric(box.width, box.height));
    }
    return inputs;
  }

  std::vector<Item> items;
  size_t mask_count = 0;
  MaskId available;
  MaskId solid;
  uint64_t salt = 0;
};

void BuildStage(const ParamReader& params, ProgramBuilder& builder) {
  OpBuilder& ops = builder.ops();
  ScatterSampler sampler = {.salt = builder.NextSalt(),
                            .gap = params.GetInteger(kSpacing)};
  PrefabPlacer placer = {.salt = builder.NextSalt()};
  const uint64_t chance_salt = builder.NextSalt();
  const MaskId where = params.GetCondition(kWhere);
  const MaskId sampled = ops.And(
      where, ops.GenerateRandomMask(chance_salt, params.GetField(kChance)));
  placer.solid = builder.GetSolidMask();
  placer.available =
      ops.AndNot(ops.AndNot(params.GetCondition(kOn), builder.occupied()),
                 builder.GetOutsideMask());

  TileTable tile_table;
  const bool keep_paths = params.GetBool(kKeepPaths);
  for (const ParamReader& item : params.GetTables(kItems)) {
    Prefab prefab = Prefab::Read(item, builder, tile_table);
    if (keep_paths && prefab.encloses_walkable) {
      item.ReportError(kPrefabStamp,
                       "encloses a walkable tile; leave an opening, or set "
                       "keep_paths = false");
    }
    // Scale down so that the sum of 255 weights fits in 32 bits.
    const int64_t weight = CeilDiv(item.GetFieldValue(kWeight), 64);
    sampler.items.push_back(
        {item.GetCondition(kItemWhere), weight, prefab.box});
    const bool blocks_paths = keep_paths && prefab.solid;
    placer.items.push_back({std::move(prefab), blocks_paths});
  }
  params.SetErrorLocation();
  placer.mask_count = tile_table.mask_count();

  // With stamps, PrefabPlacer tests `on` later, so that `on` is not computed
  // over the conflict margin.
  const bool has_stamps = !std::ranges::all_of(
      placer.items,
      [](const Item& item) { return item.prefab.is_single_tile(); });
  sampler.candidates =
      has_stamps ? sampled : ops.And(sampled, placer.available);
  if (has_stamps && std::ranges::any_of(placer.items, &Item::blocks_paths))
    sampler.gap = std::max<int64_t>(sampler.gap, 1);
  const FeatureSetId selected = sampler.AddTo(builder.graph());

  MaskId blocking_tiles = OpBuilder::kNever;
  for (size_t i = 0; i < placer.items.size(); ++i) {
    Item& item = placer.items[i];
    item.anchors = ops.ExtractMask(selected, i);
    if (has_stamps && item.prefab.is_single_tile())
      item.anchors = ops.And(item.anchors, placer.available);
    if (item.blocks_paths && item.prefab.is_single_tile())
      blocking_tiles = ops.Or(blocking_tiles, item.anchors);
  }
  const MaskId path_preserving =
      blocking_tiles == OpBuilder::kNever
          ? blocking_tiles
          : FilterPathPreserving(ops, blocking_tiles, placer.solid,
                                 sampler.gap > 0);
  for (Item& item : placer.items) {
    if (item.blocks_paths && item.prefab.is_single_tile())
      item.anchors = ops.And(item.anchors, path_preserving);
  }

  const bool has_objects = std::ranges::any_of(
      placer.items,
      [](const Item& item) { return !item.prefab.objects.empty(); });
  builder.DefineOutput(tile_table.AddToWorld(
      builder, builder.graph().AddNode(placer.GetInputs(), placer),
      has_objects));
}

}  // namespace

StageKind GetKind() {
  return {
      "scatter",
      "Scatters tiles, objects and stamps from one weighted list. Items are "
      "complete across chunk borders, and overlap neither each other nor "
      "`occupied` tiles. Outputs the mask of the tiles that they cover.",
      kParams, BuildStage};
}

}  // namespace terrane::scatter_stage
