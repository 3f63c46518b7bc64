#ifndef TERRANE_SERVER_GENERATOR_STAGES_SCATTER_SCATTER_SAMPLER_H_
#define TERRANE_SERVER_GENERATOR_STAGES_SCATTER_SCATTER_SAMPLER_H_

#include <cstdint>
#include <vector>

#include "server/generator/compiler/graph_builder.h"
#include "server/generator/graph/graph.h"
#include "server/generator/grid/rect.h"

namespace terrane {

// Assigns the items of a scatter stage to its candidate tiles.
struct ScatterSampler {
  struct WeightedItem {
    MaskId eligible;
    int64_t weight = 1;
    Rect box;  // Relative to the candidate tile.
  };

  // Adds a node whose FeatureSet has, for each item, the mask of its selected
  // tiles.
  FeatureSetId AddTo(GraphBuilder& graph) const;

  uint64_t salt = 0;
  MaskId candidates;
  std::vector<WeightedItem> items;  // At most 255.
  // Two items conflict if fewer than `gap` tiles separate their boxes. The one
  // with the lower priority is dropped, even if the other is dropped too.
  int64_t gap = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_STAGES_SCATTER_SCATTER_SAMPLER_H_
