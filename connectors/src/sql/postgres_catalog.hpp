// What a PostgreSQL server's catalog says of a table. These change nothing.
#pragma once

#include <string>

#include "sql/postgres_connection.hpp"

namespace weir::detail::sql {

/// The schema that has the table, or in which it would be made. Throws if there is none.
std::string find_schema(PostgresConnection& connection, const PostgresAddress& address);

/// Throws if the name belongs to something else, such as a view.
bool has_postgres_table(PostgresConnection& connection, const std::string& schema, const std::string& table);

/// Throws if the server cannot take the definition, or if the user lacks a right that writing it needs.
Catalog survey_postgres(PostgresConnection& connection, const std::string& schema, const std::string& table,
                        const TableDefinition& definition, bool replaces);

}  // namespace weir::detail::sql
