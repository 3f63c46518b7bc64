#include "server/generator/stages/scatter/scatter_sampler.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "server/generator/graph/evaluation.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/grid/hash.h"
#include "server/generator/grid/mask_ops.h"

namespace terrane {
namespace {

// Selects a weighted random item for each candidate tile of a rectangle. It has
// one entry per item that is eligible on some candidate.
class WeightedSelector {
 public:
  struct Entry {
    const uint64_t* eligible;  // In the layout of a MutableMask.
    int64_t weight;
    size_t item_index;
  };

  WeightedSelector(const ScatterSampler& sampler, Evaluation& evaluation,
                   const Rect& rect)
      : rect_(rect),
        key_(evaluation.DeriveKey(sampler.salt)),
        eligible_tiles_(Mask::Uniform(rect, false)),
        entries_(evaluation.arena().Allocate<Entry>(std::ssize(sampler.items) +
                                                    kUnrolledEntries)) {
    Arena& arena = evaluation.arena();
    for (size_t i = 0; i < sampler.items.size(); ++i) {
      const Mask eligible =
          AlignMask(arena, rect,
                    And(arena, rect, evaluation.Get(sampler.candidates),
                        evaluation.Get(sampler.items[i].eligible)));
      if (eligible.empty() || sampler.items[i].weight == 0) continue;
      entries_[count_++] = {eligible.words, sampler.items[i].weight, i};
      eligible_tiles_ = Or(arena, rect, eligible_tiles_, eligible);
    }
    if (count_ > 0)
      std::fill_n(entries_ + count_, kUnrolledEntries,
                  Entry{entries_->eligible});
  }

  std::span<const Entry> entries() const { return {entries_, count_}; }

  // Calls `visit(tile, entry_index)` for each candidate that has an eligible
  // item.
  template <typename Visit>
  void SelectItems(Visit visit) const {
    if (count_ <= 1) {
      ForEachEligibleTile([&](Point tile) { visit(tile, 0); });
    } else if (count_ <= kUnrolledEntries) {
      SelectAmong<kUnrolledEntries>(visit);
    } else {
      SelectAmong<kMaxEntries>(visit);
    }
  }

 private:
  // Up to kUnrolledEntries entries are padded with zero-weight entries, so that
  // the loops unroll.
  static constexpr size_t kUnrolledEntries = 4;
  static constexpr size_t kMaxEntries = 255;

  // Charges per band of rows, which keeps the meter out of the inner loop.
  template <typename Visit>
  void ForEachEligibleTile(Visit visit) const {
    const auto work_per_tile = static_cast<int64_t>(4 + count_);
    const int64_t band_height =
        std::max<int64_t>(400'000 / (work_per_tile * rect_.width), 1);
    for (int64_t y = rect_.y; y < rect_.bottom(); y += band_height) {
      int64_t tile_count = 0;
      eligible_tiles_.ForEach(
          rect_.Intersect({rect_.x, y, rect_.width, band_height}),
          [&](Point tile) {
            ++tile_count;
            visit(tile);
          });
      WorkMeter::Charge(tile_count * work_per_tile);
    }
  }

  template <size_t kCapacity, typename Visit>
  void SelectAmong(Visit visit) const {
    const size_t used =
        kCapacity == kUnrolledEntries ? kUnrolledEntries : count_;
    const int64_t stride = MutableMask::GetStride(rect_);
    ForEachEligibleTile([=, rect = rect_, key = key_,
                         entries = entries_](Point tile) {
      const int64_t word =
          (((tile.x - rect.x) >> 6) * stride) + (tile.y - rect.y);
      const int64_t bit = (tile.x - rect.x) & 63;
      int64_t cumulative_weights[kCapacity];
      int64_t total = 0;
      for (size_t i = 0; i < used; ++i) {
        total += entries[i].weight *
                 static_cast<int64_t>((entries[i].eligible[word] >> bit) & 1);
        cumulative_weights[i] = total;
      }
      // Select the item with the hash's low 32 bits; the high 32 bits set the
      // priority in spacing conflicts.
      const int64_t random_value = ReduceToRange(Hash(key, tile) << 32, total);
      size_t chosen = 0;
      for (size_t i = 0; i + 1 < used; ++i)
        chosen += static_cast<size_t>(cumulative_weights[i] <= random_value);
      visit(tile, chosen);
    });
  }

  Rect rect_;
  uint64_t key_;
  Mask eligible_tiles_;
  Entry* entries_;
  size_t count_ = 0;
};

void SampleWithoutSpacing(const ScatterSampler& sampler, Evaluation& evaluation,
                          FeatureSetBuilder& selected) {
  const Rect rect = selected.rect();
  const WeightedSelector selector(sampler, evaluation, rect);
  auto** selected_words =
      evaluation.arena().Allocate<uint64_t*>(std::ssize(selector.entries()));
  std::ranges::transform(
      selector.entries(), selected_words,
      [&](const WeightedSelector::Entry& entry) {
        return selected.mutable_mask(entry.item_index).GetColumn(rect.x);
      });
  selector.SelectItems([=](Point tile, size_t entry) {
    MutableMask(selected_words[entry], rect).Set(tile);
  });
}

// Returns whether `predicate` is true for any set tile of `part`.
template <typename Predicate>
bool AnyTile(const Mask& mask, const Rect& part, Predicate predicate) {
  for (int64_t x = part.x; x < part.right(); x += kWordBits) {
    const Mask::Strip strip = mask.GetStrip(x, part.y);
    for (int64_t row = 0; row < part.height; ++row) {
      for (uint64_t bits = strip[row] & MakeLowBitMask(part.right() - x);
           bits != 0; bits &= bits - 1) {
        if (predicate(Point{x + std::countr_zero(bits), part.y + row}))
          return true;
      }
    }
  }
  return false;
}

void SampleWithSpacing(const ScatterSampler& sampler, Evaluation& evaluation,
                       const Margin& conflict_margin,
                       FeatureSetBuilder& selected) {
  Arena& arena = evaluation.arena();
  const uint64_t key = evaluation.DeriveKey(sampler.salt);
  const Rect input_rect = selected.rect().Expand(conflict_margin);
  const MutableMask eligible_tiles =
      MutableMask::AllocateZeroed(arena, input_rect);
  auto* choices = arena.Allocate<uint8_t>(input_rect.width * input_rect.height);
  const auto choice = [&](Point tile) -> uint8_t& {
    return choices[input_rect.ToIndex(tile)];
  };
  const auto box = [&](Point tile) {
    return sampler.items[choice(tile)].box.Translate(tile.x, tile.y);
  };
  const WeightedSelector selector(sampler, evaluation, input_rect);
  selector.SelectItems([&](Point tile, size_t entry) {
    eligible_tiles.Set(tile);
    choice(tile) = static_cast<uint8_t>(selector.entries()[entry].item_index);
  });
  eligible_tiles.mask().ForEach(selected.rect(), [&](Point tile) {
    const Rect exclusion_zone = box(tile).Expand(sampler.gap);
    const uint64_t priority = Hash(key, tile);
    int64_t neighbor_count = 0;
    const bool has_conflict = AnyTile(
        eligible_tiles.mask(), Rect::FromPoint(tile).Expand(conflict_margin),
        [&](Point neighbor) {
          ++neighbor_count;
          return neighbor != tile && exclusion_zone.Overlaps(box(neighbor)) &&
                 Hash(key, neighbor) >= priority;
        });
    WorkMeter::Charge(16 + (4 * conflict_margin.top) + (6 * neighbor_count));
    if (!has_conflict) selected.mutable_mask(choice(tile)).Set(tile);
  });
}

// Returns the bounding rectangle of the boxes of all items.
Rect ComputeBoundingBox(const ScatterSampler& sampler) {
  Rect bounding_box = {0, 0, 1, 1};
  for (const ScatterSampler::WeightedItem& item : sampler.items)
    bounding_box = bounding_box.Union(item.box);
  return bounding_box;
}

}  // namespace

FeatureSetId ScatterSampler::AddTo(GraphBuilder& graph) const {
  const Rect bounding_box = ComputeBoundingBox(*this);
  const Margin conflict_margin = Margin::Symmetric(
      bounding_box.width - 1 + gap, bounding_box.height - 1 + gap);
  std::vector<Input> inputs = {{candidates, conflict_margin}};
  for (const WeightedItem& item : items)
    inputs.emplace_back(item.eligible, conflict_margin);
  return graph.AddNode(inputs, [sampler = *this, conflict_margin](
                                   Evaluation& evaluation, const Rect& rect) {
    FeatureSetBuilder selected(evaluation.arena(), rect, sampler.items.size());
    if (evaluation.Get(sampler.candidates).empty()) return selected.Finish();
    if (conflict_margin.left == 0 && conflict_margin.top == 0) {
      SampleWithoutSpacing(sampler, evaluation, selected);
    } else {
      SampleWithSpacing(sampler, evaluation, conflict_margin, selected);
    }
    return selected.Finish();
  });
}

}  // namespace terrane
