#include "server/recipes/fingerprint.h"

#include <xxhash.h>

#include <bit>

#include "server/generator/grid/hash.h"
#include "server/recipes/digest_builder.h"

namespace terrane {
namespace {

bool IsDescription(const ConfigNode& child, const ConfigNode& parent) {
  return child.key == "about" && child.type == ConfigNode::Type::kString &&
         parent.key != "properties";
}

// Adding 0.0 normalizes -0.
int64_t GetNumberBits(const ConfigNode& node) {
  return std::bit_cast<int64_t>(node.number + 0.0);
}

void AddToDigest(const ConfigNode& node, DigestBuilder& digest) {
  constexpr uint64_t kEndOfChildren = UINT64_MAX;
  digest.AddInteger(static_cast<uint64_t>(node.type));
  digest.AddString(node.key);
  if (node.type == ConfigNode::Type::kString) {
    digest.AddString(node.text);
  } else {
    digest.AddInteger(GetNumberBits(node));
  }
  for (const ConfigNode& child : node.children) {
    if (!IsDescription(child, node)) AddToDigest(child, digest);
  }
  digest.AddInteger(kEndOfChildren);
}

}  // namespace

uint64_t HashText(uint64_t key, std::string_view text) {
  return XXH3_64bits_withSeed(text.data(), text.size(), key);
}

uint64_t ComputeFingerprint(const ConfigNode& node, uint64_t key) {
  key = Hash(HashText(HashText(key, node.key), node.text),
             static_cast<int64_t>(node.type));
  key = Hash(key, GetNumberBits(node));
  for (const ConfigNode& child : node.children) {
    if (!IsDescription(child, node)) key = ComputeFingerprint(child, key);
  }
  return MixBits(key);
}

Digest ComputeDigest(const ConfigNode& node) {
  DigestBuilder digest;
  AddToDigest(node, digest);
  return digest.Finish();
}

}  // namespace terrane
