#include "server/store/backup_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/status_macros.h"

namespace terrane::store {
namespace {

std::string MakeSmallBackup() {
  std::string file;
  BackupWriter writer;
  stored::BackupRecord record;
  record.mutable_header()->set_definition("definition");
  writer.Append(record, file);
  for (const char* chunk : {"one", "two"}) {
    record.set_chunk(chunk);
    writer.Append(record, file);
  }
  record.mutable_end();
  writer.Append(record, file);
  return file;
}

absl::StatusOr<std::vector<std::string>> ReadChunks(std::string_view file,
                                                    size_t fragment_size = 1) {
  BackupReader reader;
  std::vector<std::string> chunks;
  for (size_t offset = 0; offset < file.size(); offset += fragment_size) {
    reader.AddBytes(file.substr(offset, fragment_size));
    while (true) {
      TERRANE_ASSIGN_OR_RETURN(const auto record, reader.ReadNextRecord());
      if (!record) break;
      if (record->has_chunk()) chunks.push_back(record->chunk());
    }
  }
  TERRANE_RETURN_IF_ERROR(reader.CheckComplete());
  return chunks;
}

TEST(BackupFile, ReadsFragmentsOfAnySize) {
  const std::string file = MakeSmallBackup();
  for (size_t size = 1; size <= file.size(); ++size) {
    EXPECT_THAT(ReadChunks(file, size).value(),
                testing::ElementsAre("one", "two"));
  }
}

TEST(BackupFile, DetectsAnyBitFlipDeletionOrTrailingByte) {
  const std::string file = MakeSmallBackup();
  for (size_t offset = 0; offset < file.size(); ++offset) {
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = file;
      flipped[offset] = static_cast<char>(flipped[offset] ^ (1 << bit));
      EXPECT_FALSE(ReadChunks(flipped).ok()) << offset;
    }
    for (size_t count = 1; offset + count <= file.size(); ++count)
      EXPECT_FALSE(ReadChunks(std::string(file).erase(offset, count)).ok())
          << offset;
  }
  EXPECT_FALSE(ReadChunks(file + "x").ok());
}

TEST(BackupFile, RejectsALaterFormatVersion) {
  std::string file = MakeSmallBackup();
  file[12] = 7;
  EXPECT_THAT(ReadChunks(file).status().ToString(),
              testing::HasSubstr("version 7"));
}

}  // namespace
}  // namespace terrane::store
