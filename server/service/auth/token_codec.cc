#include "server/service/auth/token_codec.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <exception>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "common/check.h"
#include "common/status_macros.h"

namespace terrane {
namespace {

// About 30,000 tokens.
constexpr size_t kTokenCacheBytes = size_t{24} << 20;

struct NamedRole {
  std::string_view name;
  Principal::Role role;
};
constexpr std::array<NamedRole, 3> kRoleNames = {
    {{"reader", Principal::Role::kReader},
     {"editor", Principal::Role::kEditor},
     {"owner", Principal::Role::kOwner}}};

std::string ComputeHmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  const unsigned char* result =
      HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
           reinterpret_cast<const unsigned char*>(text.data()), text.size(),
           reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  TERRANE_CHECK(result != nullptr, "OpenSSL failed to compute HMAC-SHA256");
  return digest;
}

std::string DeriveSigningKey(std::string_view admin_token) {
  return ComputeHmac(admin_token, "terrane token key 1");
}

std::string ComputeSignature(std::string_view key,
                             std::string_view header_and_payload) {
  return absl::WebSafeBase64Escape(ComputeHmac(key, header_and_payload));
}

bool EqualsConstantTime(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

// Runs before any part of `token` is parsed. The JWT header is ignored, so it
// cannot select the algorithm.
bool HasValidSignature(std::string_view token, std::string_view key) {
  const size_t dot = token.rfind('.');
  if (dot == std::string_view::npos) return false;
  return EqualsConstantTime(token.substr(dot + 1),
                            ComputeSignature(key, token.substr(0, dot)));
}

std::optional<Principal> ParseClaims(std::string_view token) {
  const size_t start = token.find('.') + 1;
  const std::string_view encoded =
      token.substr(start, token.rfind('.') - start);
  std::string payload;
  if (!absl::WebSafeBase64Unescape({encoded.data(), encoded.size()}, &payload))
    return std::nullopt;
  try {
    const nlohmann::json claims = nlohmann::json::parse(payload);
    const auto* const role = std::ranges::find(
        kRoleNames, claims.at("role").get<std::string>(), &NamedRole::name);
    if (role == kRoleNames.end()) return std::nullopt;
    return Principal{.role = role->role,
                     .world_name = claims.at("world"),
                     .world_id = claims.at("world_id"),
                     .token_id = claims.at("jti"),
                     .generation = claims.at("gen"),
                     .expiry = Principal::Clock::from_time_t(claims.at("exp"))};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

bool IsWorldToken(std::string_view token) {
  return ParseClaims(token).has_value();
}

TokenCodec::TokenCodec(std::string_view admin_token)
    : key_(DeriveSigningKey(admin_token)), verified_tokens_(kTokenCacheBytes) {}

std::string TokenCodec::Sign(const Principal& principal) const {
  const nlohmann::json claims = {
      {"role",
       std::ranges::find(kRoleNames, principal.role, &NamedRole::role)->name},
      {"world", principal.world_name},
      {"world_id", principal.world_id},
      {"jti", principal.token_id},
      {"gen", principal.generation},
      {"exp", Principal::Clock::to_time_t(principal.expiry)}};
  const std::string header_and_payload =
      absl::WebSafeBase64Escape(R"({"alg":"HS256","typ":"JWT"})") + "." +
      absl::WebSafeBase64Escape(claims.dump());
  return header_and_payload + "." + ComputeSignature(key_, header_and_payload);
}

absl::StatusOr<Principal> TokenCodec::Authenticate(
    std::string_view authorization) {
  constexpr char kScheme[] = "Bearer ";
  const std::string header(authorization);
  if (!absl::StartsWithIgnoreCase(header, kScheme))
    return absl::UnauthenticatedError("authorization must be \"Bearer TOKEN\"");
  const auto verified = verified_tokens_.GetOrLoad(header, [&] {
    std::string token = header.substr(sizeof(kScheme) - 1);
    absl::StripAsciiWhitespace(&token);
    return Verify(token, header.size());
  });
  if (verified == nullptr) {
    return absl::UnauthenticatedError(
        "the token is malformed, or was not signed by this server");
  }
  TERRANE_RETURN_IF_ERROR(
      verified->principal.CheckNotExpired(Principal::Clock::now()));
  return verified->principal;
}

std::shared_ptr<const TokenCodec::VerifiedToken> TokenCodec::Verify(
    std::string_view token, size_t header_bytes) const {
  std::optional<Principal> principal;
  if (HasValidSignature(token, key_)) {
    principal = ParseClaims(token);
  } else if (EqualsConstantTime(DeriveSigningKey(token), key_)) {
    principal = {.role = Principal::Role::kAdmin};
  }
  if (!principal) return nullptr;
  return std::make_shared<const VerifiedToken>(
      VerifiedToken{*std::move(principal), header_bytes});
}

}  // namespace terrane
