// Whether a PostgreSQL user may do to a table what a commit does. These change nothing, and take quoted names.
#pragma once

#include <string>
#include <vector>

#include "sql/postgres_connection.hpp"

namespace weir::detail::sql {

/// The letters are those of `pg_policy`.
enum class Command : char { select = 'r', insert = 'a', update = 'w', erase = 'd' };

struct Need {
  Command command;
  /// If not, a job may get by under policies that allow it for no row.
  bool by_every_commit = true;
};

/// Throws if a command is not granted, or if row-level security would refuse every commit; warns if it may refuse some.
/// Returns whether row-level security applies to the user.
bool require_rights(PostgresConnection& connection, const std::string& table, const std::vector<Need>& needs,
                    const Warn& warn);

/// The rights that the server looks for only once it has a row: on the sequences that fill the user's own columns, and
/// on the functions in constraints and generated columns.
void require_rights_of_expressions(PostgresConnection& connection, const std::string& table,
                                   const TableDefinition& definition);

}  // namespace weir::detail::sql
