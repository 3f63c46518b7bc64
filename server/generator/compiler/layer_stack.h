#ifndef TERRANE_SERVER_GENERATOR_COMPILER_LAYER_STACK_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_LAYER_STACK_H_

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "server/generator/compiler/diagnostics.h"
#include "server/generator/compiler/op_builder.h"
#include "server/generator/graph/program.h"
#include "server/generator/graph/world_description.h"

namespace terrane {

// The state of the layers during compilation. A layer is a list of PaintOps, so
// a formula that reads it compiles to mask operations. Tile ids are written
// only to the final Area.
class LayerStack {
 public:
  LayerStack(OpBuilder& ops, Diagnostics& diagnostics)
      : ops_(ops), diagnostics_(diagnostics) {}

  // Adds a layer that is initially filled with `base`.
  void AddLayer(const Layer& layer, const TileKind& base);

  // `name` is "layer.tile", or the name of a tile that only one layer has.
  std::optional<TileRef> FindTile(std::string_view name) const;
  // Like FindTile(), but reports an unknown or ambiguous `name`.
  TileRef ResolveTile(std::string_view name) const;
  // Returns "layer.tile" for every tile.
  std::vector<std::string> GetQualifiedTileNames() const;

  void Paint(const TileRef& tile, MaskId mask);

  // Both reflect only the Paint() calls so far.
  MaskId GetTileMask(const TileRef& tile);
  MaskId GetSolidMask();

  // See Program::paint_ops.
  const std::vector<std::vector<PaintOp>>& paint_ops() const {
    return paint_ops_;
  }

 private:
  static constexpr int kAnySolid = -1;
  // A mask that is extended incrementally as paint ops are added.
  struct CachedMask {
    size_t applied_op_count = 0;
    MaskId mask = OpBuilder::kNever;
  };

  // `id` is a tile id or kAnySolid.
  MaskId GetMask(size_t layer, int id);

  OpBuilder& ops_;
  Diagnostics& diagnostics_;
  std::vector<std::string> layer_names_;
  // By unqualified name.
  std::map<std::string, std::vector<TileRef>, std::less<>> tiles_;
  std::vector<std::vector<PaintOp>> paint_ops_;
  absl::flat_hash_map<std::pair<size_t, int>, CachedMask> cached_masks_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_LAYER_STACK_H_
