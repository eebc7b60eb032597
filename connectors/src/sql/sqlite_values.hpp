// How each type of field is held in SQLite.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sql/row_codec.hpp"
#include "sql/sqlite_connection.hpp"
#include "sql/time_text.hpp"

namespace weir::detail::sql {

/// What SQLite converts a column's values to, which it infers from the declared type.
enum class Affinity : std::uint8_t { none, text, integer, real, numeric };

Affinity affinity_of(std::string_view declared_type);
std::string_view sqlite_type_name(FieldType type);
bool sqlite_holds(Affinity affinity, FieldType type);
/// The same for a column of a STRICT table, which refuses a value that it cannot convert to its type.
bool strict_sqlite_holds(std::string_view declared_type, FieldType type);

/// Binds the cells of one column. It owns the text that it makes, which lasts until its next `bind`.
class SqliteBinder {
 public:
  SqliteBinder(FieldType type, Affinity affinity) : kind_(cell_kind(type)), affinity_(affinity) {}

  void bind(SqliteStatement& statement, int slot, const Cell& cell);

 private:
  int bind_present(sqlite3_stmt* statement, int slot, const Cell& cell);
  int bind_exact(sqlite3_stmt* statement, int slot, Decimal number);

  CellKind kind_;
  Affinity affinity_;
  TimeText time_;
  std::string digits_;
};

}  // namespace weir::detail::sql
