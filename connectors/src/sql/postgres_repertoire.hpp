// Fits text to a PostgreSQL database that is not in UTF-8. The server refuses a character that its encoding lacks, and
// would on every restart, so such a character is written as its bytes, each as `\xNN`.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sql/postgres_connection.hpp"

namespace weir::detail::sql {

/// Asks the server about each character once, since only it knows its tables. Belongs to one thread at a time.
class Repertoire {
 public:
  /// `codec` outlives it.
  Repertoire(PostgresConnection& connection, const RowCodec& codec, Warn warn);

  /// Comes before `escape_lacking` for these rows, inside a transaction.
  void learn(PostgresConnection& connection, Pending& rows);
  /// The result lasts until the next call.
  std::span<const Cell> escape_lacking(std::span<const Cell> cells);

 private:
  const RowCodec& codec_;
  Warn warn_;
  std::string encoding_;
  /// Asking needs PL/pgSQL. Without it every character is sent as it is.
  bool can_ask_;
  /// For each character beyond ASCII that has been met, whether the encoding lacks it.
  std::map<std::string, bool, std::less<>> lacks_;
  std::vector<Cell> cells_;
  std::vector<std::string> texts_;
};

}  // namespace weir::detail::sql
