#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_VALUES_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_VALUES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/sql.h"

// PostgreSQL's binary wire format for values.
namespace terrane::store {

struct PostgresValue {
  uint32_t type = 0;  // The type's OID.
  std::string bytes;
};
using PostgresValues = std::vector<PostgresValue>;

PostgresValue ToPostgres(const SqlValue& value);
PostgresValues ToPostgres(SqlValues values);

// Decodes an `integer` or a `bigint`.
int64_t IntegerFromPostgres(std::string_view bytes);

// Encodes rows as one array per column, for `unnest` to expand.
class PostgresColumns {
 public:
  // All rows must have the same column types.
  void AddRow(SqlValues row);
  bool empty() const { return row_count_ == 0; }
  // Returns the arrays and resets this object.
  PostgresValues TakeArrays();

 private:
  PostgresValues columns_;  // The element type and the encoded elements.
  uint32_t row_count_ = 0;
};

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_VALUES_H_
