#ifndef TERRANE_SERVER_STORE_POSTGRES_POSTGRES_TRANSACTION_H_
#define TERRANE_SERVER_STORE_POSTGRES_POSTGRES_TRANSACTION_H_

#include <memory>
#include <string>

#include "server/store/postgres/postgres_connection.h"
#include "server/store/store.h"

// `connection` must not be in a transaction. Destroying the result rolls back
// uncommitted changes and releases `connection`.
namespace terrane::store {

std::unique_ptr<Snapshot> BeginPostgresSnapshot(
    std::shared_ptr<PostgresConnection> connection);

// A commit that changes worlds sends one notification: `sender_id` and the
// world names, separated by spaces. The names are omitted if they exceed the
// payload limit.
std::unique_ptr<Transaction> BeginPostgresTransaction(
    std::shared_ptr<PostgresConnection> connection, std::string sender_id);

}  // namespace terrane::store

#endif  // TERRANE_SERVER_STORE_POSTGRES_POSTGRES_TRANSACTION_H_
