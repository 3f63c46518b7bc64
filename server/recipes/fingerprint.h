#ifndef TERRANE_SERVER_RECIPES_FINGERPRINT_H_
#define TERRANE_SERVER_RECIPES_FINGERPRINT_H_

#include <cstdint>
#include <string_view>

#include "server/generator/compiler/config_node.h"
#include "server/generator/graph/digest.h"

namespace terrane {

uint64_t HashText(uint64_t key, std::string_view text);

// Hashes the content of `node`, excluding `about` texts, comments and
// formatting. Seed codes depend on the result, so it must not change.
uint64_t ComputeFingerprint(const ConfigNode& node, uint64_t key);

// A collision-resistant hash of the same content.
Digest ComputeDigest(const ConfigNode& node);

}  // namespace terrane

#endif  // TERRANE_SERVER_RECIPES_FINGERPRINT_H_
