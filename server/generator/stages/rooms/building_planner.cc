#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "server/generator/stages/rooms/floor_plan.h"

namespace terrane {
namespace {

class BuildingPlanner {
 public:
  BuildingPlanner(const Rect& outline, const RoomRules& rules, HashRng& rng)
      : outline_(outline),
        rules_(rules),
        rng_(rng),
        plan_(MakeEmptyFloorPlan(outline)) {
    Split(outline.Expand(-1));
    // In a top-down view, the entrance is in the bottom wall 3 times in 4.
    const bool transpose = !rules.side_view && rng.NextInRange(0, 3) > 0;
    const Rect walls = TransposeIf(outline, transpose);
    const int64_t x =
        transpose || rng.NextInRange(0, 1) == 0 ? walls.right() - 1 : walls.x;
    AddDoor({x, walls.y + 1, 1, walls.height - 2}, transpose);
  }

  Plan Finish() && { return std::move(plan_); }

 private:
  bool ShouldSplit(int64_t side) const {
    return side > rules_.max_side && side > 2 * rules_.min_side;
  }

  void Split(const Rect& bounds) {
    if (!ShouldSplit(bounds.width) && !ShouldSplit(bounds.height)) {
      AddRoom(plan_, bounds);
      return;
    }
    // In a side view, split into stories first, so that adjacent rooms have
    // level floors.
    const bool transpose = ShouldSplit(bounds.height) &&
                           (rules_.side_view || !ShouldSplit(bounds.width) ||
                            bounds.height > bounds.width);
    const Rect area = TransposeIf(bounds, transpose);
    const int64_t wall = rng_.NextInRange(area.x + rules_.min_side,
                                          area.right() - 1 - rules_.min_side);
    Split(TransposeIf(Rect::FromEdges(area.x, area.y, wall, area.bottom()),
                      transpose));
    Split(TransposeIf(
        Rect::FromEdges(wall + 1, area.y, area.right(), area.bottom()),
        transpose));
    AddDoor({wall, area.y, 1, area.height}, transpose);
    if (rng_.NextBool(rules_.loop_probability))
      AddDoor({wall, area.y, 1, area.height}, transpose);
  }

  // Returns whether `beside` lies in a room or outside the building.
  bool IsPassable(const Rect& beside) const {
    return !outline_.Contains(beside) ||
           plan_.masks[kRoomMask].mask().All(beside);
  }

  // `candidates` is never empty: a door fits at either end of a wall, because
  // no room is narrower than a door.
  void AddDoor(const Rect& wall, bool transpose) {
    WorkMeter::Charge(32 * wall.height);
    std::vector<Rect> candidates;
    for (int64_t y = wall.y; y + rules_.corridor_width <= wall.bottom(); ++y) {
      const Rect door = {wall.x, y, 1, rules_.corridor_width};
      if (IsPassable(TransposeIf(door.Translate(-1, 0), transpose)) &&
          IsPassable(TransposeIf(door.Translate(1, 0), transpose))) {
        candidates.push_back(TransposeIf(door, transpose));
      }
    }
    const bool at_floor_level = rules_.side_view && !transpose;
    const Rect door =
        at_floor_level
            ? candidates.back()
            : candidates[rng_.NextInRange(0, std::ssize(candidates) - 1)];
    plan_.masks[kFloorMask].mutable_mask().Fill(door);
    if (rng_.NextBool(rules_.door_probability))
      plan_.masks[kDoorMask].mutable_mask().Fill(door);
  }

  Rect outline_;
  const RoomRules& rules_;
  HashRng& rng_;
  Plan plan_;
};

}  // namespace

Plan PlanBuilding(const Rect& outline, const RoomRules& rules, HashRng& rng) {
  return BuildingPlanner(outline, rules, rng).Finish();
}

}  // namespace terrane
