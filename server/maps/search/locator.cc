#include "server/maps/search/locator.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "common/error_format.h"
#include "common/format.h"
#include "common/status_macros.h"
#include "server/base/work_monitor.h"
#include "server/generator/graph/tile_layout.h"

namespace terrane {
namespace {

constexpr int kChunksPerStep = 16;

uint64_t Square(int64_t length) {
  const auto magnitude = static_cast<uint64_t>(std::abs(length));
  return magnitude * magnitude;
}

auto GetSortKey(const SearchResult& result) {
  return std::tuple(result.distance_squared, result.position.y,
                    result.position.x);
}

}  // namespace

absl::StatusOr<Locator> Locator::Create(const WorldDescription& description,
                                        AreaSource source, SearchQuery query) {
  TERRANE_RETURN_IF_ERROR(
      CheckRange("max_distance", query.max_distance, 1, INT32_MAX));
  Locator locator(description, std::move(source), std::move(query));
  if (locator.window_.empty()) return locator;
  const Rect chunks = description.GetOverlappingChunks(locator.window_);
  if (chunks.width * chunks.height > kMaxSearchChunks) {
    return absl::InvalidArgumentError(
        Format("a max_distance of {} spans {} chunks of this world; a "
               "search may span {}",
               locator.query_.max_distance, chunks.width * chunks.height,
               kMaxSearchChunks));
  }
  const Rect first = description.GetOverlappingChunks(
      Rect::FromPoint(locator.FindNearestPoint(locator.window_).position));
  locator.first_chunk_ = {first.x, first.y};
  locator.Enqueue(locator.first_chunk_);
  return locator;
}

Locator::Locator(const WorldDescription& description, AreaSource source,
                 SearchQuery query)
    : description_(&description),
      source_(std::move(source)),
      query_(std::move(query)),
      window_(Rect::FromPoint(query_.origin)
                  .Expand(query_.max_distance)
                  .Intersect(description.bounds)) {}

bool Locator::done() const {
  return queue_.empty() || std::get<0>(queue_.top()) > GetMaxDistanceSquared();
}

absl::Status Locator::Step() {
  for (int i = 0; i < kChunksPerStep && !done(); ++i) {
    const auto [distance_squared, y, x] = queue_.top();
    // The queue changes only after the last point of interruption.
    if (!WorkMonitor::PassCheckpoint()) return InterruptedError();
    TERRANE_RETURN_IF_ERROR(source_(description_->GetChunkRect(x, y), area_));
    queue_.pop();
    EnqueueSuccessors({x, y});
    ScanObjects();
    for (const SearchTarget::Tile& tile : query_.target.tiles)
      ScanTiles({x, y}, tile);
  }
  return absl::OkStatus();
}

Rect Locator::GetSearchedTiles(Point chunk) const {
  return description_->GetChunkRect(chunk.x, chunk.y).Intersect(window_);
}

SearchResult Locator::FindNearestPoint(const Rect& tiles) const {
  const Point origin = query_.origin;
  const Point tile = {std::clamp(origin.x, tiles.x, tiles.right() - 1),
                      std::clamp(origin.y, tiles.y, tiles.bottom() - 1)};
  return {.position = tile,
          .distance_squared =
              Square(tile.x - origin.x) + Square(tile.y - origin.y)};
}

// Returns the largest squared distance that the result can still have.
uint64_t Locator::GetMaxDistanceSquared() const {
  return nearest_ ? nearest_->distance_squared : Square(query_.max_distance);
}

void Locator::Enqueue(Point chunk) {
  const Rect tiles = GetSearchedTiles(chunk);
  if (tiles.empty()) return;
  queue_.emplace(FindNearestPoint(tiles).distance_squared, chunk.y, chunk.x);
}

// The search expands along the row of `first_chunk_`, and from there up and
// down each column. Each chunk therefore has exactly one nearer predecessor,
// and is enqueued once.
void Locator::EnqueueSuccessors(Point chunk) {
  if (chunk.y <= first_chunk_.y) Enqueue({chunk.x, chunk.y - 1});
  if (chunk.y >= first_chunk_.y) Enqueue({chunk.x, chunk.y + 1});
  if (chunk.y != first_chunk_.y) return;
  if (chunk.x <= first_chunk_.x) Enqueue({chunk.x - 1, chunk.y});
  if (chunk.x >= first_chunk_.x) Enqueue({chunk.x + 1, chunk.y});
}

void Locator::UpdateNearest(const SearchResult& result) {
  if (result.distance_squared > GetMaxDistanceSquared()) return;
  if (!nearest_ || GetSortKey(result) < GetSortKey(*nearest_))
    nearest_ = result;
}

void Locator::ScanObjects() {
  for (const Object& object : area_.objects) {
    if (object.kind != query_.target.object_kind ||
        !object.rect.Overlaps(window_)) {
      continue;
    }
    SearchResult result = FindNearestPoint(object.rect.Intersect(window_));
    result.object = object;
    UpdateNearest(result);
  }
}

void Locator::ScanTiles(Point chunk, const SearchTarget::Tile& tile) {
  const Rect rect = description_->GetChunkRect(chunk.x, chunk.y);
  const LayerView layer(*description_, rect, tile.layer,
                        std::as_const(area_.tiles).data());

  // Most chunks of a long search do not contain the tile, and memchr rejects
  // them quickly. Search for a nonzero byte of the id, because zero bytes are
  // common.
  const int low = tile.id & UINT8_MAX;
  const int search_byte = low != 0 ? low : tile.id >> 8;
  if (std::memchr(layer.bytes().data(), search_byte, layer.bytes().size()) ==
      nullptr)
    return;

  const Rect tiles = GetSearchedTiles(chunk);
  for (int64_t y = tiles.y; y < tiles.bottom(); ++y) {
    for (int64_t x = tiles.x; x < tiles.right(); ++x) {
      if (layer.GetTile({x, y}) != tile.id) continue;
      SearchResult result = FindNearestPoint(Rect::FromPoint({x, y}));
      result.layer = tile.layer;
      UpdateNearest(result);
    }
  }
}

}  // namespace terrane
