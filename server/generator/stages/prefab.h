#ifndef TERRANE_SERVER_GENERATOR_STAGES_PREFAB_H_
#define TERRANE_SERVER_GENERATOR_STAGES_PREFAB_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "server/generator/compiler/param_reader.h"
#include "server/generator/compiler/program_builder.h"
#include "server/generator/graph/feature_set.h"

namespace terrane {

inline constexpr Param kPrefabTile = {"tile", Param::Type::kTile,
                                      Param::kOptional, "A tile to place."};
inline constexpr Param kPrefabObject = {
    "object", Param::Type::kName, Param::kOptional,
    "An object kind to place, with or without a tile."};
inline constexpr const Param* kLegendParams[] = {&kPrefabTile, &kPrefabObject};
inline constexpr int kMaxStampSide = 32;
inline constexpr Param kPrefabStamp = {
    "stamp", Param::Type::kString, Param::kOptional,
    "Instead of `tile`: a prefab of up to 32 x 32 tiles, written as text with "
    "one character per tile. A space leaves a tile unchanged. Surrounding "
    "blank lines and indentation are ignored. `object` then covers the entire "
    "stamp."};
inline constexpr Param kPrefabLegend = {
    .name = "legend",
    .type = Param::Type::kMap,
    .default_text = Param::kOptional,
    .description =
        "What each character of the stamp places, as in `{ T = { tile = "
        "\"trunk\" } }`.",
    .max = 256,
    .fields = kLegendParams};
inline constexpr std::string_view kAnchors[] = {"centre", "bottom", "top"};
inline constexpr Param kPrefabAnchor = {
    .name = "anchor",
    .type = Param::Type::kChoice,
    .default_text = "centre",
    .description =
        "The stamp's tile at which conditions are evaluated: the middle column "
        "of its middle, last or first row.",
    .choices = kAnchors};

// The distinct tiles that one stage places. In the stage's FeatureSet, mask 0
// has every position that a prefab covers, and each tile has one of the
// following masks.
class TileTable {
 public:
  // Returns the mask index of `tile`, adding the tile if it is new.
  size_t GetMaskIndex(const TileRef& tile);
  size_t mask_count() const { return tiles_.size() + 1; }
  // Paints the tiles of `features`, adds its objects to the world, and marks
  // mask 0 as occupied. Returns mask 0.
  MaskId AddToWorld(ProgramBuilder& builder, FeatureSetId features,
                    bool has_objects) const;

 private:
  std::vector<TileRef> tiles_;
};

// An item that a stage places: a tile, an object, or a multi-tile stamp.
// Positions are relative to its anchor.
struct Prefab {
  struct Cell {
    Point position;
    size_t mask_index;
  };

  // Reads the kPrefab* parameters that are present in `params`.
  static Prefab Read(const ParamReader& params, ProgramBuilder& builder,
                     TileTable& tile_table);

  bool is_single_tile() const { return box.width == 1 && box.height == 1; }
  void Draw(FeatureSetBuilder& output, Point anchor, uint64_t salt) const;

  Rect box = {0, 0, 1, 1};
  std::vector<Cell> cells;      // Includes the cells of mask 0.
  std::vector<Object> objects;  // Their ids are not set.
  bool solid = false;           // Whether any of its tiles is solid.
  // Whether its solid tiles completely surround a walkable one.
  bool encloses_walkable = false;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_PREFAB_H_
