// Whether a table that already exists can take an output's rows.
#include <fmt/format.h>

#include <algorithm>

#include "sql/database.hpp"

namespace weir::detail::sql {
namespace {

std::optional<std::string> column_fault(const Column& column, const ExistingTable& table, const Database& database) {
  const auto found = std::ranges::find(table.columns, column.name, &ExistingColumn::name);
  const std::string_view wanted = database.type_name(column.type);
  if (found == table.columns.end()) return fmt::format("is missing (it needs the type {})", wanted);
  if (found->generated) return "is generated, so it cannot be written";
  if (!database.holds(found->type, column.type)) return fmt::format("has the type {}, not {}", found->type, wanted);
  if (column.nullable && found->not_null) return "cannot be NULL, but its field can be absent";
  return std::nullopt;
}

std::optional<std::string> key_fault(const TableDefinition& definition, const ExistingTable& table) {
  if (definition.key.empty()) return std::nullopt;
  std::vector<std::string> names;
  names.reserve(definition.key.size());
  for (const std::size_t index : definition.key) names.push_back(definition.columns[index].name);

  const bool nullable = definition.key_is_nullable();
  for (const ExistingTable::UniqueKey& key : table.keys) {
    if (std::ranges::is_permutation(key.columns, names) && (key.takes_absent_values || !nullable)) return std::nullopt;
  }
  return fmt::format("it has no {} on exactly ({})",
                     nullable ? "unique index with NULLS NOT DISTINCT" : "primary key or unique index",
                     key_list(definition));
}

}  // namespace

void require_fit(const TableDefinition& definition, const ExistingTable& table, const Database& database) {
  std::vector<std::string> faults;
  for (const Column& column : definition.columns) {
    if (const auto fault = column_fault(column, table, database)) {
      faults.push_back(fmt::format("column {} {}", quote_name(column.name), *fault));
    }
  }
  for (const ExistingColumn& column : table.columns) {
    const bool needs_value = column.not_null && !column.has_default && !column.generated;
    if (needs_value && std::ranges::count(definition.columns, column.name, &Column::name) == 0) {
      faults.push_back(
          fmt::format("column {} is NOT NULL with no default, and no field fills it", quote_name(column.name)));
    }
  }
  if (const auto fault = key_fault(definition, table)) faults.push_back(*fault);
  if (!faults.empty()) throw Error(fmt::format("the table does not fit the rows: {}", fmt::join(faults, "; ")));
}

}  // namespace weir::detail::sql
