// How each type of field is held in PostgreSQL, and written for COPY.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/row_codec.hpp"
#include "sql/time_text.hpp"

namespace weir::detail::sql {

std::string_view postgres_type_name(FieldType type);

/// `column_type` is spelled as the server's `format_type` does.
bool postgres_holds(std::string_view column_type, FieldType type);

/// Writes rows in COPY's text form, which suits whatever type the user gave a column. Belongs to one thread.
class CopyFormatter {
 public:
  explicit CopyFormatter(const TableDefinition& definition);

  /// With no line end.
  void append(std::span<const Cell> cells, std::string& out);

  /// Whether a key has been too long for an index. Refusing it would stop the job again on every restart, so it is
  /// cut, and ends in a hash of the whole.
  [[nodiscard]] bool has_shortened_a_key() const { return has_shortened_a_key_; }

 private:
  std::vector<CellKind> kinds_;
  std::vector<std::size_t> longest_texts_;
  bool has_shortened_a_key_ = false;
  std::vector<TimeText> times_;
};

}  // namespace weir::detail::sql
