#ifndef TERRANE_SERVER_STORE_SQL_H_
#define TERRANE_SERVER_STORE_SQL_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <variant>

#include "absl/functional/function_ref.h"

// Statement parameters and result rows, common to both databases.
namespace terrane::store {

struct SqlText {
  std::string_view text;
};
// A string_view is a blob. A uint64_t is stored as the int64_t with the same
// bits.
using SqlValue = std::variant<int64_t, uint64_t, std::string_view, SqlText>;
// The values of $1, $2, and so on. SQLite numbers these in order of first
// appearance.
using SqlValues = std::initializer_list<SqlValue>;

class SqlRow {
 public:
  virtual ~SqlRow() = default;

  virtual int64_t GetInt64(int column) const = 0;
  // Empty for NULL. Valid until the next row.
  virtual std::string_view GetBytes(int column) const = 0;

  int32_t GetInt32(int column) const {
    return static_cast<int32_t>(GetInt64(column));
  }
  uint64_t GetUint64(int column) const {
    return static_cast<uint64_t>(GetInt64(column));
  }
};

using RowVisitor = absl::FunctionRef<void(const SqlRow&)>;

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_SQL_H_
