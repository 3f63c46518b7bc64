#include "client/cpp/areas.h"

#include <algorithm>
#include <utility>

namespace terrane::client {
namespace {

int64_t GetRightEdge(const v1::Area& area) {
  return int64_t{area.x()} + area.width();
}
int64_t GetBottomEdge(const v1::Area& area) {
  return int64_t{area.y()} + area.height();
}

// Returns the start and length of a span centered on `center` and clamped to
// [first, last].
std::pair<int64_t, int64_t> CenterSpan(int64_t center, int64_t length,
                                       int64_t first, int64_t last) {
  length = std::min(length, last - first + 1);
  return {std::clamp(center - (length / 2), first, last + 1 - length), length};
}

}  // namespace

v1::Area MakeArea(int64_t x, int64_t y, int64_t width, int64_t height) {
  v1::Area area;
  area.set_x(static_cast<int32_t>(x));
  area.set_y(static_cast<int32_t>(y));
  area.set_width(static_cast<int32_t>(width));
  area.set_height(static_cast<int32_t>(height));
  return area;
}

v1::Area GetObjectArea(const v1::Object& object) {
  return MakeArea(object.x(), object.y(), object.width(), object.height());
}

v1::Area IntersectAreas(const v1::Area& a, const v1::Area& b) {
  const int64_t x = std::max(a.x(), b.x());
  const int64_t y = std::max(a.y(), b.y());
  const int64_t width = std::min(GetRightEdge(a), GetRightEdge(b)) - x;
  const int64_t height = std::min(GetBottomEdge(a), GetBottomEdge(b)) - y;
  return width > 0 && height > 0 ? MakeArea(x, y, width, height) : v1::Area();
}

int32_t ToChunkCoordinate(int64_t tile, int32_t chunk_size) {
  return static_cast<int32_t>((tile < 0 ? tile - chunk_size + 1 : tile) /
                              chunk_size);
}

v1::GetChunksRequest MakeGetChunksRequest(const v1::World& world,
                                          const v1::Area& area) {
  v1::GetChunksRequest chunks;
  chunks.set_x(ToChunkCoordinate(area.x(), world.chunk_width()));
  chunks.set_y(ToChunkCoordinate(area.y(), world.chunk_height()));
  chunks.set_width(
      ToChunkCoordinate(GetRightEdge(area) - 1, world.chunk_width()) -
      chunks.x() + 1);
  chunks.set_height(
      ToChunkCoordinate(GetBottomEdge(area) - 1, world.chunk_height()) -
      chunks.y() + 1);
  return chunks;
}

v1::Area AroundSpawn(const v1::World& world, int64_t width, int64_t height) {
  const v1::Bounds& bounds = world.bounds();
  const auto [x, columns] =
      CenterSpan(world.spawn().x(), width, bounds.min_x(), bounds.max_x());
  const auto [y, rows] =
      CenterSpan(world.spawn().y(), height, bounds.min_y(), bounds.max_y());
  return MakeArea(x, y, columns, rows);
}

}  // namespace terrane::client
