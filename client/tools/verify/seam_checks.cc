#include <cstdint>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "client/cpp/areas.h"
#include "client/tools/verify/promise_checks.h"
#include "common/format.h"

namespace terrane::client {
namespace {

using ChunkKeys = std::set<std::pair<int64_t, int64_t>>;

struct ObjectListing {
  const v1::Object* object;
  ChunkKeys listed_by;
};

bool HaveSameKindAndArea(const v1::Object& a, const v1::Object& b) {
  return a.kind() == b.kind() && a.x() == b.x() && a.y() == b.y() &&
         a.width() == b.width() && a.height() == b.height();
}

}  // namespace

void CheckSeams(const std::vector<v1::Chunk>& chunks, Verifier& verifier) {
  const auto report = [&](const v1::Object& object, const char* problem,
                          int64_t chunk_x, int64_t chunk_y) {
    verifier.ReportViolation({object.x(), object.y()},
                             Format("{} {} is {} chunk {},{}", object.kind(),
                                    object.id(), problem, chunk_x, chunk_y));
  };
  ChunkKeys fetched;
  std::map<uint64_t, ObjectListing> listings;
  for (const v1::Chunk& chunk : chunks) {
    fetched.emplace(chunk.x(), chunk.y());
    for (const v1::Object& object : chunk.objects()) {
      ObjectListing& first =
          listings.try_emplace(object.id(), ObjectListing{&object})
              .first->second;
      if (!HaveSameKindAndArea(object, *first.object))
        report(object, "a different object in", chunk.x(), chunk.y());
      first.listed_by.emplace(chunk.x(), chunk.y());
    }
  }
  for (auto& [id, listing] : listings) {
    const v1::Object& object = *listing.object;
    const v1::GetChunksRequest covering =
        MakeGetChunksRequest(verifier.world(), GetObjectArea(object));
    ForEachCell(MakeArea(covering.x(), covering.y(), covering.width(),
                         covering.height()),
                [&](Cell chunk) {
                  if (listing.listed_by.erase({chunk.x, chunk.y}) == 0 &&
                      fetched.contains({chunk.x, chunk.y}))
                    report(object, "missing from", chunk.x, chunk.y);
                });
    for (const auto& [x, y] : listing.listed_by)
      report(object, "listed by, but lies outside,", x, y);
  }
}

}  // namespace terrane::client
