#include "server/store/store.h"

#include "common/format.h"
#include "common/status_macros.h"

namespace terrane::store {

absl::Status MakeDuplicateNameError(std::string_view name) {
  return absl::AlreadyExistsError(
      Format("there is already a world named \"{}\"", name));
}

absl::Status MakeCorruptChunkError(ChunkPosition position) {
  return absl::DataLossError(Format(
      "the stored copy of chunk {},{} is corrupt; restore the world from a "
      "backup",
      position.x, position.y));
}

absl::Status MakeMissingChunksError(std::string_view name) {
  return absl::DataLossError(Format(
      "stored chunks of the world \"{}\" are missing or misplaced; restore it "
      "from a backup",
      name));
}

absl::Status MakeDiskFullError() {
  return absl::ResourceExhaustedError("the database's disk is full");
}

absl::Status CheckSchemaVersionSupported(uint64_t schema_version,
                                         uint64_t known_version) {
  if (schema_version <= known_version) return absl::OkStatus();
  return absl::FailedPreconditionError(Format(
      "its schema is version {}, from a later release; this one reads up to "
      "version {}",
      schema_version, known_version));
}

bool GarbageCursor::SkipFailedRows() {
  if (!std::exchange(records_done, true)) return true;
  return world && skipped_worlds.insert(*world).second;
}

absl::StatusOr<std::vector<WorldRow>> Snapshot::FindWorlds(
    std::span<const std::string> names) {
  std::vector<WorldRow> worlds;
  for (const std::string& name : names) {
    TERRANE_ASSIGN_OR_RETURN(std::optional<WorldRow> world, FindWorld(name));
    if (world) worlds.push_back(*std::move(world));
  }
  return worlds;
}

}  // namespace terrane::store
