#include "common/file_io.h"

#include <iterator>

#include "gtest/gtest.h"
#include "tests/support/temporary_directory.h"

namespace terrane {
namespace {

namespace fs = std::filesystem;

class AtomicFileWriterTest : public testing::Test {
 protected:
  void WriteFile(std::string_view content, fs::perms permissions) const {
    AtomicFileWriter writer(permissions);
    ASSERT_TRUE(writer.Add(file, content).ok());
    ASSERT_TRUE(writer.Commit().ok());
  }

  const TemporaryDirectory directory;
  const fs::path file = directory.path() / "file";
};

TEST_F(AtomicFileWriterTest, KeepsOldContentUntilCommit) {
  WriteFile("old", AtomicFileWriter::kPrivate);
  {
    AtomicFileWriter writer;
    ASSERT_TRUE(writer.Add(file, "new").ok());
    EXPECT_EQ(*ReadFile(file, 10), "old");
  }
  EXPECT_EQ(*ReadFile(file, 10), "old");
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(directory.path())), 1);
}

TEST_F(AtomicFileWriterTest, AppliesPermissionsOnlyToNewFiles) {
  WriteFile("old", AtomicFileWriter::kPrivate);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0600});
  fs::permissions(file, fs::perms{0640});
  WriteFile("new", AtomicFileWriter::kPrivate);
  EXPECT_EQ(*ReadFile(file, 10), "new");
  EXPECT_EQ(fs::status(file).permissions(), fs::perms{0640});
}

TEST_F(AtomicFileWriterTest, ReplacesTheTargetOfASymbolicLink) {
  WriteFile("old", AtomicFileWriter::kPrivate);
  const fs::path link = directory.path() / "link";
  fs::create_symlink(file, link);
  AtomicFileWriter writer;
  ASSERT_TRUE(writer.Add(link, "new").ok());
  ASSERT_TRUE(writer.Commit().ok());
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(*ReadFile(file, 10), "new");
}

}  // namespace
}  // namespace terrane
