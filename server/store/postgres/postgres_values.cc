#include "server/store/postgres/postgres_values.h"

#include <utility>
#include <variant>

namespace terrane::store {
namespace {

// These OIDs are the same in every database.
constexpr uint32_t kBytea = 17;
constexpr uint32_t kBigint = 20;
constexpr uint32_t kText = 25;

uint32_t GetArrayOid(uint32_t type) {
  if (type == kBytea) return 1001;
  return type == kText ? 1009 : 1016;
}

std::string EncodeBigEndian(uint64_t number, int bytes) {
  std::string out;
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
  return out;
}

struct Encoder {
  PostgresValue operator()(uint64_t number) const {
    return {kBigint, EncodeBigEndian(number, 8)};
  }
  PostgresValue operator()(int64_t number) const {
    return (*this)(static_cast<uint64_t>(number));
  }
  PostgresValue operator()(std::string_view bytes) const {
    return {kBytea, std::string(bytes)};
  }
  PostgresValue operator()(SqlText value) const {
    return {kText, std::string(value.text)};
  }
};

}  // namespace

PostgresValue ToPostgres(const SqlValue& value) {
  return std::visit(Encoder(), value);
}

PostgresValues ToPostgres(SqlValues values) {
  PostgresValues encoded;
  encoded.reserve(values.size());
  for (const SqlValue& value : values) encoded.push_back(ToPostgres(value));
  return encoded;
}

int64_t IntegerFromPostgres(std::string_view bytes) {
  uint64_t number = 0;
  for (const char byte : bytes)
    number = (number << 8) | static_cast<uint8_t>(byte);
  if (bytes.size() == 4) return static_cast<int32_t>(number);
  return static_cast<int64_t>(number);
}

void PostgresColumns::AddRow(SqlValues row) {
  columns_.resize(row.size());
  auto column = columns_.begin();
  for (const SqlValue& value : row) {
    const PostgresValue element = ToPostgres(value);
    column->type = element.type;
    column->bytes += EncodeBigEndian(element.bytes.size(), 4);
    column->bytes += element.bytes;
    ++column;
  }
  ++row_count_;
}

PostgresValues PostgresColumns::TakeArrays() {
  for (PostgresValue& column : columns_) {
    std::string header;
    // Dimension count, has-nulls flag, element OID, length, lower bound.
    for (const uint32_t field : {1U, 0U, column.type, row_count_, 1U})
      header += EncodeBigEndian(field, 4);
    column.bytes.insert(0, header);
    column.type = GetArrayOid(column.type);
  }
  row_count_ = 0;
  return std::exchange(columns_, {});
}

}  // namespace terrane::store
