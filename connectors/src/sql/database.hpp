// What the table sink asks of SQLite and of PostgreSQL.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/retry.hpp"
#include "sql/row_codec.hpp"
#include "weir/detail/sink.hpp"
#include "weir/error.hpp"

namespace weir::detail::sql {

/// Lives beside the tables whose commits it records.
inline constexpr std::string_view commit_table_name = "weir_commits";

/// The values of `$1`, `$2` and so on.
using Parameters = std::vector<std::string>;
/// Rows of text, in which NULL is empty.
using Answer = std::vector<std::vector<std::string>>;

struct ExistingColumn {
  /// As the definition spells it, if the database takes that for the same name.
  std::string name;
  std::string type;
  bool not_null = false;
  bool has_default = false;
  bool generated = false;
};

struct ExistingTable {
  struct UniqueKey {
    std::vector<std::string> columns;
    /// An absent value can be upserted through it.
    bool takes_absent_values = false;
  };
  std::vector<ExistingColumn> columns;
  std::vector<UniqueKey> keys;
};

struct Catalog {
  std::optional<ExistingTable> table;
  bool has_commit_table = false;
};

/// One table in one database. It connects when it needs to, and belongs to one thread at a time. Its errors give
/// the cause alone; the sink adds the place. A lost connection, a lock or a deadlock is an Outage.
class Database {
 public:
  virtual ~Database() = default;

  /// Comes first, and changes nothing. Throws if it can tell that writing would fail.
  virtual Catalog read_catalog() = 0;
  /// The type that a new table would give a field.
  [[nodiscard]] virtual std::string_view type_name(FieldType type) const = 0;
  /// Whether a column of `column_type` keeps the field's values as they are.
  [[nodiscard]] virtual bool holds(const std::string& column_type, FieldType type) const = 0;
  /// Quoted, for use in SQL.
  [[nodiscard]] virtual std::string commit_table() const = 0;

  virtual Answer query(const std::string& sql, const Parameters& parameters) = 0;

  /// Starts a transaction that writes. The three that follow are called inside one.
  virtual void begin() = 0;
  /// Creates the table, and the commit table with the given definition, where they are missing.
  virtual void create_missing(const std::string& commit_table_definition) = 0;
  /// Applies the rows in order, having first deleted those of `replace`.
  virtual void write(Pending& rows, const std::optional<TimeSpan>& replace) = 0;
  virtual void commit() = 0;

  /// Abandons any transaction.
  virtual void disconnect() noexcept = 0;
};

struct TableTarget {
  /// The table's own name, without a schema.
  std::string table;
  /// The table and its database, for messages. Never holds a password.
  std::string place;
  /// Opens nothing. Both arguments outlive the result.
  std::function<std::unique_ptr<Database>(const SinkStart&, const RowCodec&)> make_database;
};

std::unique_ptr<Sink> make_table_sink(TableTarget target);

/// Throws an Error that names every column at fault.
void require_fit(const TableDefinition& definition, const ExistingTable& table, const Database& database);

}  // namespace weir::detail::sql
