// What a PostgreSQL server's catalog says of a table. These change nothing.
#pragma once

#include <string>

#include "sql/postgres_connection.hpp"

namespace weir::detail::sql {

/// The schema that has the table, or in which it would be made. Throws if there is none.
std::string find_schema(PostgresConnection& connection, const PostgresAddress& address);

/// Throws if the name belongs to something else, such as a view.
bool has_postgres_table(PostgresConnection& connection, const std::string& schema, const std::string& table);

/// Whether the table, or some of its partitions, are UNLOGGED, and none of those has a page. `table` is quoted.
bool unlogged_parts_are_empty(PostgresConnection& connection, const std::string& table);

/// Throws if the server cannot take the definition, or if the user lacks a right that writing it needs. Warns of what
/// may lose rows or refuse some.
Catalog survey_postgres(PostgresConnection& connection, const std::string& schema, const std::string& table,
                        const TableDefinition& definition, bool replaces, const Warn& warn);

}  // namespace weir::detail::sql
