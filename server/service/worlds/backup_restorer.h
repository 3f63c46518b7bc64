#ifndef TERRANE_SERVER_SERVICE_WORLDS_BACKUP_RESTORER_H_
#define TERRANE_SERVER_SERVICE_WORLDS_BACKUP_RESTORER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/service/worlds/resolved_world.h"
#include "server/service/worlds/saved_world_registry.h"
#include "server/store/backup_file.h"
#include "server/store/store.h"
#include "terrane/v1/saved_world_messages.pb.h"

namespace terrane {

// Restores a world from a backup incrementally, so that edits of other worlds
// can run in between. It is a staging world, with no name, until the whole file
// has been validated.
class BackupRestorer {
 public:
  BackupRestorer(SavedWorldRegistry& worlds, std::string name,
                 uint64_t max_stored_bytes);

  // Call these three in order for each fragment of the file:

  void AddFragment(std::string_view fragment) { reader_.AddBytes(fragment); }
  // Runs on a worker for a few milliseconds. Repeat until it returns true, also
  // after an interruption.
  absl::StatusOr<bool> ValidateRecords();
  // Runs on the StoreWriter thread.
  absl::Status StoreChunks();

  // Call these on the StoreWriter thread after the last fragment:

  absl::StatusOr<v1::SavedWorld> Finish();
  // Deletes the staging world, unless Finish() has named it. May run
  // concurrently with ValidateRecords().
  absl::Status Abandon();

 private:
  absl::Status ValidateHeader(const stored::BackupRecord::Header& header);
  absl::Status ValidateChunk(const std::string& stored_form);

  SavedWorldRegistry& worlds_;
  const std::string name_;
  const uint64_t max_stored_bytes_;
  store::BackupReader reader_;
  std::optional<stored::BackupRecord> unvalidated_record_;
  WorldPtr unedited_world_;
  store::WorldRow staging_row_;
  std::optional<store::ChunkPosition> last_position_;
  std::vector<store::ChunkRow> validated_chunks_;
  bool abandoned_ = false;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_WORLDS_BACKUP_RESTORER_H_
