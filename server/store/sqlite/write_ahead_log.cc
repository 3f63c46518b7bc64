#include "server/store/sqlite/write_ahead_log.h"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

// The format is at https://www.sqlite.org/fileformat.html#walformat.
namespace terrane::store {
namespace {

constexpr size_t kLogHeaderBytes = 32;
constexpr size_t kFrameHeaderBytes = 24;
constexpr uint32_t kLittleEndianLogMagic = 0x377f0682;

using LogChecksum = std::array<uint32_t, 2>;

uint32_t ReadLittleEndianWord(std::string_view bytes, size_t offset) {
  uint32_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof(word));
  return word;
}

uint32_t ReadBigEndianWord(std::string_view bytes, size_t offset) {
  return std::byteswap(ReadLittleEndianWord(bytes, offset));
}

LogChecksum ReadLogChecksum(std::string_view bytes, size_t offset) {
  return {ReadBigEndianWord(bytes, offset),
          ReadBigEndianWord(bytes, offset + 4)};
}

LogChecksum ExtendLogChecksum(LogChecksum sum, std::string_view bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += 8) {
    sum[0] += ReadLittleEndianWord(bytes, offset) + sum[1];
    sum[1] += ReadLittleEndianWord(bytes, offset + 4) + sum[0];
  }
  return sum;
}

}  // namespace

bool HasCommitsAfterCorruptFrame(const std::filesystem::path& file) {
  std::ifstream log(file, std::ios::binary);
  std::string header(kLogHeaderBytes, '\0');
  if (!log.read(header.data(), kLogHeaderBytes)) return false;
  const uint32_t page_bytes = ReadBigEndianWord(header, 8);
  if (ReadBigEndianWord(header, 0) != kLittleEndianLogMagic ||
      page_bytes < 512 || page_bytes > 65536 || page_bytes % 8 != 0) {
    return false;
  }
  const std::string salt = header.substr(16, 8);
  LogChecksum previous = ReadLogChecksum(header, 24);
  bool found_invalid_frame = false;
  // A crash can tear only the last transaction, because each is synced before
  // the next begins. Two commits in one run of valid frames rule that out.
  int commit_count = 0;
  std::string buffer(kFrameHeaderBytes + page_bytes, '\0');
  while (log.read(buffer.data(), std::ssize(buffer))) {
    const std::string_view frame = buffer;
    const LogChecksum expected =
        ExtendLogChecksum(ExtendLogChecksum(previous, frame.substr(0, 8)),
                          frame.substr(kFrameHeaderBytes));
    previous = ReadLogChecksum(frame, 16);
    if (frame.substr(8, 8) != salt || previous != expected) {
      found_invalid_frame = true;
      commit_count = 0;
    } else if (found_invalid_frame && ReadBigEndianWord(frame, 4) != 0) {
      if (++commit_count == 2) return true;
    }
  }
  return false;
}

}  // namespace terrane::store
