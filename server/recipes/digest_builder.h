#ifndef TERRANE_SERVER_RECIPES_DIGEST_BUILDER_H_
#define TERRANE_SERVER_RECIPES_DIGEST_BUILDER_H_

#include <sha2.h>

#include <cstdint>
#include <string_view>

#include "server/generator/graph/digest.h"

namespace terrane {

// Hashes a sequence of values. The result is for use within one process.
class DigestBuilder {
 public:
  DigestBuilder() { SHA256Init(&context_); }

  void AddInteger(uint64_t value) { AddBytes(&value, sizeof(value)); }
  void AddDigest(const Digest& digest) { AddBytes(&digest, sizeof(digest)); }
  // The length prefix keeps the encoding unambiguous.
  void AddString(std::string_view text) {
    AddInteger(text.size());
    AddBytes(text.data(), text.size());
  }

  Digest Finish() {
    Digest digest;
    static_assert(sizeof(digest) == SHA256_DIGEST_LENGTH);
    SHA256Final(reinterpret_cast<uint8_t*>(&digest), &context_);
    return digest;
  }

 private:
  void AddBytes(const void* bytes, size_t size) {
    SHA256Update(&context_, static_cast<const uint8_t*>(bytes), size);
  }

  SHA2_CTX context_{};
};

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_DIGEST_BUILDER_H_
