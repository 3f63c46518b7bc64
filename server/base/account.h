#ifndef TERRANE_SERVER_BASE_ACCOUNT_H_
#define TERRANE_SERVER_BASE_ACCOUNT_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace terrane {

// Identifies who is charged for time or memory, as a path in a tree. Siblings
// get equal shares of their parent's share.
//
//   level 0: class      operator      token holder   anonymous
//   level 1: tenant     -             world          address
//   level 2: client     -             token          -
//   level 3             connection    connection     connection
//
// The default value is the account of the server's own work.
struct Account {
  enum class Class : uint8_t { kOperator, kTokenHolder, kAnonymous };

  static constexpr size_t kTenantLevel = 1;
  static constexpr size_t kClientLevel = 2;
  static constexpr size_t kDepth = 4;

  static Account ForAdmin(uint64_t connection) {
    return {{static_cast<uint64_t>(Class::kOperator), 1, 0, connection}};
  }
  static Account ForToken(uint64_t world, uint64_t token, uint64_t connection) {
    return {
        {static_cast<uint64_t>(Class::kTokenHolder), world, token, connection}};
  }
  static Account ForAddress(uint64_t address, uint64_t connection) {
    return {{static_cast<uint64_t>(Class::kAnonymous), address, 0, connection}};
  }

  // Returns the length of the common prefix of the two paths.
  size_t CountSharedLevels(const Account& other) const {
    return std::ranges::mismatch(path, other.path).in1 - path.begin();
  }

  friend bool operator==(const Account&, const Account&) = default;

  std::array<uint64_t, kDepth> path = {};
};

}  // namespace terrane

#endif  // TERRANE_SERVER_BASE_ACCOUNT_H_
