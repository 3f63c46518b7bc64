#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"
#include "client/tools/verify/track_model.h"
#include "common/format.h"

namespace terrane::client {
namespace {

class TrackChecker {
 public:
  TrackChecker(const v1::Promise& promise, Verifier& verifier,
               const TileRegion& tile_region)
      : verifier_(verifier),
        model_(verifier.world(), promise, tile_region),
        start_(GetNumberParameter(promise, "start")),
        clearance_(GetNumberParameter(promise, "clearance")),
        first_(verifier.area().x()),
        last_(first_ + verifier.area().width() - 1) {
    for (const auto& [move, columns] : model_.move_columns)
      longest_move_ = std::max(longest_move_, columns);
  }

  void Run() {
    CheckTraversable();
    for (const Cell cell : model_.mismatched_cells)
      ReportViolation(cell, "an obstacle's object does not match its tiles");
    for (const TrackModel::Kind& kind : model_.kinds) {
      for (size_t i = 0; i < kind.obstacles.size(); ++i) {
        CheckPlacement(kind, kind.obstacles[i]);
        if (i > 0) CheckGap(kind, kind.obstacles[i - 1], kind.obstacles[i]);
      }
    }
  }

 private:
  void ReportViolation(Cell cell, const std::string& cause) {
    if (cell.x >= first_ && cell.x <= last_)
      verifier_.ReportViolation(cell, cause);
  }

  void CheckTraversable() {
    // Except at column 0, the runner may be partway through any move.
    const int64_t from = model_.area.x();
    const auto dead_end = [&](bool on_coins) {
      if (from == 0)
        return model_.FindDeadEnd(0, verifier_.spawn().y, last_, on_coins);
      std::optional<int64_t> farthest = from;
      for (int64_t offset = 0;
           farthest && offset <= std::max(longest_move_, model_.switch_columns);
           ++offset) {
        const auto end =
            model_.FindDeadEnd(from + offset, std::nullopt, last_, on_coins);
        farthest = end ? std::max(end, farthest) : end;
      }
      return farthest;
    };
    const std::optional<int64_t> coin_path_end = dead_end(true);
    if (!coin_path_end) return;
    if (const std::optional<int64_t> end = dead_end(false)) {
      verifier_.ReportViolation({*end, 0},
                                "a dead end: no runner gets past this column");
      return;
    }
    verifier_.ReportViolation({*coin_path_end, 0},
                              "the coins cannot be followed past this column");
  }

  void CheckPlacement(const TrackModel::Kind& kind, const v1::Area& area) {
    const Cell corner = {area.x(), area.y()};
    if (area.x() < start_)
      ReportViolation(
          corner, Format("{} is in the first {} columns", kind.name, start_));
    if (area.width() < kind.min_length || area.width() > kind.max_length ||
        area.height() != kind.lanes)
      ReportViolation(corner, Format("{} has the wrong size", kind.name));
    if (!IsFree(corner.x - clearance_, clearance_, corner.y, area.height()) ||
        !IsFree(corner.x + area.width(), clearance_, corner.y, area.height())) {
      ReportViolation(
          corner, Format("{} lacks {} free cells before or after it", kind.name,
                         clearance_));
    }
  }

  void CheckGap(const TrackModel::Kind& kind, const v1::Area& before,
                const v1::Area& after) {
    const int64_t from = int64_t{before.x()} + before.width();
    const int64_t gap = after.x() - from;
    const Cell corner = {after.x(), after.y()};
    if (gap < 0) {
      ReportViolation(corner,
                      Format("a column has more than one {}", kind.name));
    } else if (gap < kind.min_gap) {
      ReportViolation(
          corner, Format("the gap before this {} is {}, below min_gap of {}",
                         kind.name, gap, kind.min_gap));
    }
    if (gap <= kind.max_gap) return;
    const int64_t last = after.x() - kind.min_gap - kind.min_length;
    for (int64_t x = std::max(from + kind.min_gap, first_);
         x <= std::min(last, last_); ++x) {
      for (int64_t y = 0; y + kind.lanes <= model_.area.height(); ++y) {
        if (!CanAddObstacle(kind, {x, y})) continue;
        ReportViolation({x, y}, Format("one more {} fits here, in a gap "
                                       "of {} where max_gap is {}",
                                       kind.name, gap, kind.max_gap));
        return;
      }
    }
  }

  bool IsFree(int64_t x, int64_t columns, int64_t y, int64_t lanes) const {
    for (int64_t row = y; row < y + lanes; ++row) {
      for (int64_t column = x; column < x + columns; ++column) {
        if (model_.GetKindAt({column, row}) != nullptr) return false;
      }
    }
    return true;
  }

  bool CanAddObstacle(const TrackModel::Kind& kind, Cell corner) const {
    if (!IsFree(corner.x - clearance_, kind.min_length + (2 * clearance_),
                corner.y, kind.lanes))
      return false;
    bool keeps_path = true;
    ForEachCell(MakeArea(corner.x, corner.y, kind.min_length, kind.lanes),
                [&](Cell cell) {
                  keeps_path = keeps_path && (model_.coins[cell] == 0 ||
                                              HasClearanceForMove(kind, cell));
                });
    return keeps_path;
  }

  // Whether the coin path is straight and unobstructed far enough on both sides
  // of `coin` that an additional move certainly fits.
  bool HasClearanceForMove(const TrackModel::Kind& kind, Cell coin) const {
    const auto move = model_.move_columns.find(kind.pass);
    if (move == model_.move_columns.end() || move->second < kind.min_length)
      return false;
    const int64_t distance = move->second + longest_move_;
    for (int64_t x = coin.x - distance; x <= coin.x + distance; ++x) {
      if (model_.coins[{x, coin.y}] == 0 ||
          model_.coins[{x, coin.y - 1}] != 0 ||
          model_.coins[{x, coin.y + 1}] != 0 ||
          model_.GetKindAt({x, coin.y}) != nullptr)
        return false;
    }
    return true;
  }

  Verifier& verifier_;
  TrackModel model_;
  int64_t start_;
  int64_t clearance_;
  int64_t first_;  // The columns to check.
  int64_t last_;
  int64_t longest_move_ = 0;
};

}  // namespace

absl::Status CheckTrack(const v1::Promise& promise, Verifier& verifier) {
  // Exceeds the sum of the maximum gap, length, clearance and move.
  constexpr int64_t kMargin = 1280;
  return verifier.CheckWithMargin(
      verifier.area(), kMargin, [&](TileRegion& tile_region) {
        TrackChecker(promise, verifier, tile_region).Run();
      });
}

}  // namespace terrane::client
