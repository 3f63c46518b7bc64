#ifndef TERRANE_SERVER_GENERATOR_GRAPH_PROGRAM_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_PROGRAM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/graph/digest.h"
#include "server/generator/graph/graph.h"
#include "server/generator/graph/work_budget.h"
#include "server/generator/graph/world_description.h"

namespace terrane {

// A resolved tile name.
struct TileRef {
  size_t layer = 0;
  uint16_t id = 0;
  bool solid = false;

  friend bool operator==(const TileRef&, const TileRef&) = default;
};

// Writes `tile` to its layer wherever `mask` is set.
struct PaintOp {
  MaskId mask;
  TileRef tile;
};

using StageOutput = std::variant<MaskId, FieldId>;

// A node whose objects are part of the world.
struct ObjectSource {
  FeatureSetId features;
  std::vector<int> kinds;  // The kinds that its objects can have.
};

// A recipe compiled with its settings. A World is a Program and a seed.
struct Program {
  Graph graph;
  WorldDescription description;
  uint64_t fingerprint = 0;
  Digest digest;
  int64_t work_budget = kChunkWorkBudget;  // Or WorkMeter::kUnlimited.
  // Per layer, in the order of application. A layer's first op covers all
  // tiles.
  std::vector<std::vector<PaintOp>> paint_ops;
  std::vector<ObjectSource> objects;
  RequiredMargins margins;  // For `paint_ops` and `objects`.
  std::map<std::string, StageOutput, std::less<>> outputs;
  // Null if the recipe has no spawn.
  std::function<absl::StatusOr<Point>(Evaluation&)> find_spawn;
  int spawn_stage = 0;  // The stage of `graph` that set `find_spawn`.
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_PROGRAM_H_
