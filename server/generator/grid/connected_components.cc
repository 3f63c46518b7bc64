#include "server/generator/grid/connected_components.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace terrane {
namespace {

// Labels connected components by union-find over the runs of set tiles in each
// row. A component's label is the index of its first run.
class ComponentLabeler {
 public:
  explicit ComponentLabeler(const Mask& mask)
      : rect_(mask.rect), edges_(rect_.width + 2) {
    // Growing the vector would touch twice as many pages, and copy it without a
    // checkpoint.
    runs_.reserve(EstimateRunCount(mask));
    size_t above = 0;
    for (int32_t row = 0; row < rect_.height; ++row) {
      const size_t first = runs_.size();
      AddRuns(mask, row);
      MergeRows(above, first);
      above = first;
      WorkMeter::Charge((rect_.width / 8) +
                        (32 * static_cast<int64_t>(runs_.size() - first)));
    }
    // A parent precedes its children, so one pass resolves every run to its
    // label.
    ForEachRun(
        [&](size_t i) { runs_[i].parent = runs_[runs_[i].parent].parent; });
  }

  int32_t FindLargestLabel() const {
    std::vector<int32_t> sizes;
    sizes.reserve(runs_.size());
    ForEachRun([&](size_t i) {
      sizes.push_back(0);
      sizes[runs_[i].parent] += runs_[i].end - runs_[i].start;
    });
    size_t largest = 0;
    int32_t largest_size = 0;
    ForEachRun([&](size_t i) {
      if (sizes[i] <= largest_size) return;
      largest = i;
      largest_size = sizes[i];
    });
    return static_cast<int32_t>(largest);
  }

  // Returns -1 if `tile` is not set.
  int32_t FindLabelAt(Point tile) const {
    int32_t label = -1;
    ForEachRun([&](size_t i) {
      if (GetRunRect(runs_[i]).Contains(tile)) label = runs_[i].parent;
    });
    return label;
  }

  // The requested component usually has most of the runs, so copy `mask` and
  // clear the other components.
  Bitmap ExtractComponent(const Mask& mask, int32_t label) const {
    Bitmap out(rect_);
    const MutableMask target = out.mutable_mask();
    target.Draw(mask);
    ForEachRun([&](size_t i) {
      if (runs_[i].parent != label) target.Fill(GetRunRect(runs_[i]), false);
    });
    return out;
  }

 private:
  static constexpr int kEdgesPerBatch = 8;

  struct Run {
    int32_t row;
    int32_t start;
    int32_t end;
    int32_t parent;
  };

  // For a large mask, returns an upper bound.
  static int64_t EstimateRunCount(const Mask& mask) {
    const Rect& rect = mask.rect;
    constexpr int64_t kMaxUncountedTiles = 1024 * 1024;
    // More than typical terrain has. Reserving less would make malloc return
    // the memory to the system after each plan.
    const int64_t min_count = rect.width * rect.height / 12;
    if (rect.width * rect.height <= kMaxUncountedTiles) return min_count;
    int64_t count = 0;
    for (int64_t x = rect.x; x < rect.right(); x += kWordBits) {
      WorkMeter::Charge(2 * rect.height);
      mask.ForEachWord(rect.Intersect({x, rect.y, kWordBits, rect.height}),
                       [&](Point, uint64_t bits) {
                         count += std::popcount(bits & ~(bits << 1));
                       });
    }
    return std::max(count, min_count);
  }

  // Calls `visit(index)` for each run, in order.
  template <typename Visit>
  void ForEachRun(Visit visit) const {
    constexpr size_t kRunsPerStep = 1024;
    for (size_t first = 0; first < runs_.size(); first += kRunsPerStep) {
      const size_t end = std::min(first + kRunsPerStep, runs_.size());
      WorkMeter::Charge(4 * static_cast<int64_t>(end - first));
      for (size_t i = first; i < end; ++i) visit(i);
    }
  }

  Rect GetRunRect(const Run& run) const {
    return {rect_.x + run.start, rect_.y + run.row, run.end - run.start, 1};
  }

  void AddRuns(const Mask& mask, int32_t row) {
    int32_t* next = edges_.data();
    uint64_t last_bit = 0;
    for (int32_t x = 0; x < rect_.width; x += kWordBits) {
      const uint64_t word = mask.words[((x / kWordBits) * mask.stride) + row] &
                            MakeLowBitMask(rect_.width - x);
      uint64_t edges = word ^ ((word << 1) | last_bit);
      // Write kEdgesPerBatch slots unconditionally. A loop that exits after the
      // last edge would mispredict for nearly every word.
      do {
        for (int i = 0; i < kEdgesPerBatch; ++i) {
          *next = x + std::countr_zero(edges | (uint64_t{1} << 63));
          next += static_cast<int>(edges != 0);
          edges &= edges - 1;
        }
      } while (edges != 0);
      last_bit = word >> 63;
    }
    *next = static_cast<int32_t>(rect_.width);  // Closes an unterminated run.
    for (const int32_t* edge = edges_.data(); edge < next; edge += 2) {
      runs_.push_back(
          {row, edge[0], edge[1], static_cast<int32_t>(runs_.size())});
    }
  }

  // Merges the runs of the previous row, [above, first), with those of the
  // current row, which start at `first`.
  void MergeRows(size_t above, size_t first) {
    for (size_t current = first; above < first && current < runs_.size();) {
      if (runs_[above].start < runs_[current].end &&
          runs_[current].start < runs_[above].end) {
        const auto [older, newer] =
            std::minmax({FindRoot(above), FindRoot(current)});
        runs_[newer].parent = older;
      }
      const auto above_ends_first =
          static_cast<size_t>(runs_[above].end < runs_[current].end);
      above += above_ends_first;
      current += 1 - above_ends_first;
    }
  }

  int32_t FindRoot(int32_t run) {
    while (runs_[run].parent != run) {
      run = runs_[run].parent = runs_[runs_[run].parent].parent;
    }
    return run;
  }

  Rect rect_;
  std::vector<int32_t> edges_;  // Run boundaries of the current row.
  std::vector<Run> runs_;
};

}  // namespace

Bitmap FindLargestComponent(const Mask& mask) {
  const ComponentLabeler labeler(mask);
  return labeler.ExtractComponent(mask, labeler.FindLargestLabel());
}

Bitmap FindComponentAt(const Mask& mask, Point tile) {
  const ComponentLabeler labeler(mask);
  return labeler.ExtractComponent(mask, labeler.FindLabelAt(tile));
}

}  // namespace terrane
