// The SQL that puts rows into one PostgreSQL table. Plain values.
#pragma once

#include <string>
#include <vector>

#include "sql/database.hpp"

namespace weir::detail::sql {

/// The stage is a temporary table with the rows of one commit, each followed by its place and whether it deletes.
struct PostgresStatements {
  std::string copy_to_table;
  /// Needs the same rights as `copy_to_table`, which cannot be explained.
  std::string insert_nothing;
  std::string create_stage;
  std::string copy_to_stage;
  /// Appends the stage's rows, or upserts the last of each key.
  std::string insert_staged;
  /// A key that is written again after its retraction comes back with `insert_staged`.
  std::string delete_retracted;
  /// `$1` and `$2` are the bounds.
  std::string delete_span;
  /// Conditions: a row from before this transaction is still there, though one of the two above was to delete it.
  std::string retracted_remains;
  std::string span_remains;
};

/// `table` is quoted, and `collations` has one for each column.
PostgresStatements postgres_statements(const std::string& table, const TableDefinition& definition,
                                       const std::vector<Collation>& collations);

}  // namespace weir::detail::sql
