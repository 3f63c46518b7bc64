#ifndef TERRANE_SERVER_SERVICE_EDITS_EDIT_APPLIER_H_
#define TERRANE_SERVER_SERVICE_EDITS_EDIT_APPLIER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/edits/mutable_chunk.h"
#include "server/service/edits/validated_edit.h"
#include "server/service/worlds/resolved_world.h"
#include "terrane/v1/chunk.pb.h"
#include "terrane/v1/edit_messages.pb.h"

namespace terrane {

// Applies one edit to its chunks. It needs only one of them at a time. The
// `expect` conditions are evaluated against the state before the edit.
class EditApplier {
 public:
  // The result must be valid until the next call.
  using ChunkGetter =
      absl::FunctionRef<absl::StatusOr<const MutableChunk*>(Point chunk)>;

  // `world` and `edit` must outlive this object.
  EditApplier(const ResolvedWorld& world, const ValidatedEdit& edit,
              uint64_t revision);

  // Checks the existing objects that the edit names, and determines chunks()
  // and response(). Call it first.
  absl::Status ResolveObjects(ChunkGetter get_chunk);

  // Every chunk that the edit reads or modifies.
  const std::vector<Point>& chunks() const { return chunks_; }
  const v1::EditResponse& response() const { return response_; }
  // An upper bound on the increase of MutableChunk::GetCost() over chunks().
  size_t ComputeAddedCost() const;

  // `chunk` must be the content of chunks()[index] before the edit.
  absl::Status CheckChunk(size_t index, const MutableChunk& chunk) const;
  void ApplyToChunk(size_t index, MutableChunk& chunk) const;

 private:
  absl::StatusOr<std::vector<std::optional<v1::Object>>> ReadOriginalObjects(
      ChunkGetter get_chunk) const;
  absl::Status CheckOriginalObject(
      const v1::ObjectEdit& edit,
      const std::optional<v1::Object>& original) const;
  absl::Status ResolveObject(const v1::ObjectEdit& edit,
                             std::optional<v1::Object> original);
  uint64_t GenerateObjectId() const;
  absl::Status CheckObjectBytes(const MutableChunk& chunk) const;

  const ResolvedWorld& world_;
  const ValidatedEdit& edit_;
  const uint64_t revision_;
  std::vector<Point> chunks_;
  // Parallel to `chunks_`.
  std::vector<std::vector<const ValidatedEdit::Tile*>> tiles_by_chunk_;
  // The new state of each object, by id; nullopt if it is removed.
  std::map<uint64_t, std::optional<v1::Object>> objects_;
  v1::EditResponse response_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_EDIT_APPLIER_H_
