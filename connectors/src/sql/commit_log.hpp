// One writer's row in the commit table, which says how far its commits have got.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/database.hpp"

namespace weir::detail::sql {

struct CommitRecord {
  std::string run_id;
  std::uint64_t commit_id = 0;
};

/// Borrows the database, and is used by the same thread.
class CommitLog {
 public:
  CommitLog(Database& database, const SinkStart& start, const std::string& table);

  /// What follows the name in CREATE TABLE.
  [[nodiscard]] std::string definition() const;

  std::optional<CommitRecord> read();
  /// Holds the record until the transaction ends, so any other connection that is committing for this writer has
  /// either finished, and shows in the result, or must wait. A missing record is made, at commit 0.
  CommitRecord lock();
  /// In a cluster, it comes first in every transaction. Throws if a later owner of the shard has come, and from now on
  /// keeps the earlier ones out.
  void take_ownership(std::uint64_t owner);
  /// Only after `lock`.
  void advance(std::uint64_t commit_id);
  void erase();

  /// What `lock` and `advance` would run.
  [[nodiscard]] std::vector<Statement> statements() const;

 private:
  [[nodiscard]] std::string lock_sql() const;
  [[nodiscard]] std::string advance_sql() const;
  [[nodiscard]] Parameters with_values(std::uint64_t commit_id) const;

  Database& database_;
  Parameters identity_;
  std::string run_id_;
};

}  // namespace weir::detail::sql
