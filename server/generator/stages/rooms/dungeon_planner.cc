// Each leaf of the BSP tree has a lane reserved for corridors along its left
// and top sides, and a walled room in the remaining space. A corridor runs
// straight from a room to a lane and then along it, so it never touches another
// room.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "server/generator/stages/rooms/floor_plan.h"

namespace terrane {
namespace {

class DungeonPlanner {
 public:
  DungeonPlanner(const Rect& area, const RoomRules& rules, HashRng& rng)
      : rules_(rules),
        rng_(rng),
        lane_width_(rules.corridor_width),
        plan_(MakeEmptyFloorPlan(
            area.Expand(Margin{0, 0, lane_width_, lane_width_}))) {
    leaves_.reserve(kTypicalRoomCount);
    plan_.objects.reserve(kTypicalRoomCount);
    Split(area);
  }

  void ConnectPortal(const Portal& portal) {
    const Rect position =
        TransposeIf(Rect::FromPoint(portal.position), portal.downward);
    WorkMeter::Charge(4 * std::ssize(leaves_));
    for (const Leaf& untransposed : leaves_) {
      const Leaf leaf = untransposed.TransposeIf(portal.downward);
      if ((leaf.area.x == position.x || leaf.area.right() == position.x) &&
          position.y >= leaf.area.y && position.y < leaf.area.bottom()) {
        const int64_t row = std::clamp(position.y, leaf.room.y,
                                       leaf.room.bottom() - lane_width_);
        CarveExit(leaf.room, row, position.x, portal.downward);
        CarveLane(position.x, row, position.y, portal.downward);
      }
    }
  }

  Plan Finish() && { return std::move(plan_); }

 private:
  static constexpr size_t kTypicalRoomCount = 32;

  struct Leaf {
    Leaf TransposeIf(bool transpose) const {
      return {terrane::TransposeIf(area, transpose),
              terrane::TransposeIf(room, transpose)};
    }

    Rect area;
    Rect room;
  };

  void Split(const Rect& bounds) {
    const bool transpose = bounds.height > bounds.width;
    const Rect area = TransposeIf(bounds, transpose);
    const int64_t overhead = lane_width_ + 2;
    const int64_t min_size = rules_.min_side + overhead;
    const int64_t max_size = rules_.max_side + overhead;
    if (area.width < 2 * min_size ||
        area.width <= rng_.NextInRange(max_size, max_size + (max_size / 2))) {
      AddLeaf(bounds);
      return;
    }
    const int64_t min_offset = std::max(min_size, area.width / 3);
    const int64_t split =
        rng_.NextInRange(area.x + min_offset, area.right() - min_offset);
    const size_t first = leaves_.size();
    Split(TransposeIf(Rect::FromEdges(area.x, area.y, split, area.bottom()),
                      transpose));
    const size_t middle = leaves_.size();
    Split(
        TransposeIf(Rect::FromEdges(split, area.y, area.right(), area.bottom()),
                    transpose));
    ConnectHalves(first, middle, split, transpose);
  }

  void AddLeaf(const Rect& area) {
    const Rect space =
        area.Expand(Margin{-lane_width_ - 1, -lane_width_ - 1, -1, -1});
    const auto side = [&](int64_t available) {
      const int64_t max_size = std::min(rules_.max_side, available);
      return rng_.NextInRange(std::max(rules_.min_side, max_size / 2),
                              max_size);
    };
    Rect room;
    room.width = side(space.width);
    room.height = side(space.height);
    room.x = rng_.NextInRange(space.x, space.right() - room.width);
    room.y = rng_.NextInRange(space.y, space.bottom() - room.height);
    leaves_.push_back({area, room});
    AddRoom(plan_, room);
  }

  // Connects the leaves [first, middle), which lie before `split`, to the
  // remaining leaves, which lie after it.
  void ConnectHalves(size_t first, size_t middle, int64_t split,
                     bool transpose) {
    // Only leaves that touch `split` can be adjacent.
    absl::InlinedVector<Leaf, 16> leaves_after;
    for (size_t i = middle; i < leaves_.size(); ++i) {
      const Leaf after = leaves_[i].TransposeIf(transpose);
      if (after.area.x == split) leaves_after.push_back(after);
    }
    absl::InlinedVector<std::pair<Rect, Rect>, 32> adjacent_rooms;
    for (size_t i = first; i < middle; ++i) {
      const Leaf before = leaves_[i].TransposeIf(transpose);
      if (before.area.right() != split) continue;
      for (const Leaf& after : leaves_after) {
        if (std::max(before.area.y, after.area.y) <
            std::min(before.area.bottom(), after.area.bottom()))
          adjacent_rooms.emplace_back(before.room, after.room);
      }
    }
    const int64_t required_index =
        rng_.NextInRange(0, std::ssize(adjacent_rooms) - 1);
    for (int64_t i = 0; i < std::ssize(adjacent_rooms); ++i) {
      if (i == required_index || rng_.NextBool(rules_.loop_probability))
        ConnectRooms(adjacent_rooms[i].first, adjacent_rooms[i].second, split,
                     transpose);
    }
  }

  void ConnectRooms(const Rect& before, const Rect& after, int64_t lane_x,
                    bool transpose) {
    const int64_t first = std::max(before.y, after.y);
    const int64_t last =
        std::min(before.bottom(), after.bottom()) - lane_width_;
    const bool straight = first <= last;
    const int64_t from =
        straight ? rng_.NextInRange(first, last)
                 : rng_.NextInRange(before.y, before.bottom() - lane_width_);
    const int64_t to =
        straight ? from
                 : rng_.NextInRange(after.y, after.bottom() - lane_width_);
    CarveExit(before, from, lane_x, transpose);
    CarveExit(after, to, lane_x, transpose);
    CarveLane(lane_x, from, to, transpose);
  }

  // Carves a corridor from the side of `room` to the lane that starts at column
  // `lane_x`.
  void CarveExit(const Rect& room, int64_t row, int64_t lane_x,
                 bool transpose) {
    const bool rightward = room.x < lane_x;
    Carve(kFloorMask,
          Rect::FromEdges(rightward ? room.right() : lane_x, row,
                          rightward ? lane_x : room.x, row + lane_width_),
          transpose);
    if (rng_.NextBool(rules_.door_probability))
      Carve(kDoorMask,
            {rightward ? room.right() : room.x - 1, row, 1, lane_width_},
            transpose);
  }

  void CarveLane(int64_t lane_x, int64_t from, int64_t to, bool transpose) {
    Carve(kFloorMask,
          {lane_x, std::min(from, to), lane_width_,
           std::abs(to - from) + lane_width_},
          transpose);
  }

  void Carve(FloorMask mask, const Rect& area, bool transpose) {
    plan_.masks[mask].mutable_mask().Fill(TransposeIf(area, transpose));
  }

  const RoomRules& rules_;
  HashRng& rng_;
  int64_t lane_width_;
  Plan plan_;
  std::vector<Leaf> leaves_;
};

}  // namespace

Plan PlanDungeon(const Rect& area, const std::vector<Portal>& portals,
                 const RoomRules& rules, HashRng& rng) {
  DungeonPlanner planner(area, rules, rng);
  for (const Portal& portal : portals) planner.ConnectPortal(portal);
  return std::move(planner).Finish();
}

}  // namespace terrane
