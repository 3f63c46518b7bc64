#ifndef TERRANE_SERVER_SERVICE_AUTH_TOKEN_CODEC_H_
#define TERRANE_SERVER_SERVICE_AUTH_TOKEN_CODEC_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/base/cache.h"
#include "server/rpc/principal.h"

namespace terrane {

// Whether `token` has the form of a world's token, whoever signed it.
bool IsWorldToken(std::string_view token);

// Signs and verifies tokens. A token is an HS256 JWT whose key is derived from
// the admin token, so servers with the same admin token accept each other's
// tokens. Thread-safe.
class TokenCodec {
 public:
  explicit TokenCodec(std::string_view admin_token);

  std::string Sign(const Principal& principal) const;

  // `authorization` is a header value, "Bearer TOKEN". Returns UNAUTHENTICATED
  // unless the token is authentic and unexpired. Revocation is checked
  // separately, by CheckTokenNotRevoked().
  absl::StatusOr<Principal> Authenticate(std::string_view authorization);

 private:
  struct VerifiedToken {
    Principal principal;
    size_t header_bytes = 0;

    // Counts the header once as the cache key, and once as an upper bound on
    // the principal's strings.
    size_t bytes() const { return sizeof(*this) + (2 * header_bytes); }
  };

  std::shared_ptr<const VerifiedToken> Verify(std::string_view token,
                                              size_t header_bytes) const;

  const std::string key_;
  Cache<std::string, VerifiedToken> verified_tokens_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_TOKEN_CODEC_H_
