// Keeps a run from writing what it reads, or writing one place twice. Used by one thread; only looks at files.
#pragma once

#include <sys/types.h>

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "weir/internal/connector_registry.hpp"

namespace weir::detail::planning {

/// Every input is claimed before any output. A clash throws UsageError. `who` is such as "the output results".
/// Any number of tables may share their database.
class Conflicts {
 public:
  /// `listed_again`: a glob or a folder is expanded again later, when the outputs exist.
  void read(const std::string& who, const Resource& resource, bool listed_again);
  void write(const std::string& who, const Resource& resource);
  /// For a file written once the outputs are closed, which may therefore share a pipe with them.
  void write_afterwards(const std::string& who, const std::string& path);

 private:
  /// The inode of a file that exists, else the path that it would have.
  struct Identity {
    dev_t device = 0;
    ino_t inode = 0;
    std::string path{};
    bool is_pipe = false;

    auto operator<=>(const Identity&) const = default;
  };
  struct Claim {
    std::string who;
    std::string address;
    bool is_database = false;
  };

  static std::optional<Identity> identify(const std::string& address, int standard_descriptor);
  void read_files(const std::string& who, const std::string& address, bool listed_again);
  void claim_for_writing(const Identity& identity, const Claim& claim);

  std::map<Identity, Claim> read_;
  std::map<Identity, Claim> written_;
  std::vector<Claim> patterns_;
  /// Who has each.
  std::map<std::string, std::string> tables_read_;
  std::map<std::string, std::string> tables_written_;
  std::optional<std::string> standard_input_;
  std::optional<std::string> standard_output_;
};

}  // namespace weir::detail::planning
