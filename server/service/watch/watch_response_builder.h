#ifndef TERRANE_SERVER_SERVICE_WATCH_WATCH_RESPONSE_BUILDER_H_
#define TERRANE_SERVER_SERVICE_WATCH_WATCH_RESPONSE_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/generator/grid/rect.h"

namespace terrane {

// Builds a serialized WatchResponse from already serialized fields. Each Add
// method returns false, and adds nothing, if the field does not fit.
class WatchResponseBuilder {
 public:
  // An upper bound on the size of a response, excluding one field's content.
  static constexpr size_t kOverheadBytes = 32;

  // If `first_always_fits`, the first field may exceed `max_bytes`.
  WatchResponseBuilder(size_t max_bytes, bool first_always_fits)
      : max_bytes_(max_bytes), first_always_fits_(first_always_fits) {}

  bool AddPatch(std::string_view patch);
  bool AddUnload(Point chunk);
  // `serialized` is EncodedChunk::serialized.
  bool AddChunk(std::string_view serialized);
  bool AddCompleteLook(uint32_t look_id);

  bool has_complete_look() const { return has_complete_look_; }
  bool empty() const { return bytes_.empty(); }
  std::string Finish(uint64_t sequence) &&;

 private:
  bool HasCapacity(size_t size) const;
  bool AddField(int number, std::string_view message);
  void AppendVarint(uint64_t value);

  size_t max_bytes_;
  bool first_always_fits_;
  bool has_complete_look_ = false;
  std::string bytes_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WATCH_WATCH_RESPONSE_BUILDER_H_
