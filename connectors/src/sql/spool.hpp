// Where a recount's rows wait for the swap of --replace.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "weir/pending.hpp"

namespace weir::detail::sql {

/// A temporary file with no name. Staging outside the database holds no lock there, outlasts a lost connection, and
/// leaves nothing behind when the recount is killed. Belongs to one thread at a time.
class Spool final : public Pending {
 public:
  Spool();

  void append(Pending& rows);

  [[nodiscard]] std::uint64_t id() const override { return 1; }
  void read(const std::function<void(std::string_view block)>& consume) override;

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  [[noreturn]] void fail() const;

  std::string directory_;
  std::unique_ptr<std::FILE, Close> file_;
  std::uint64_t blocks_ = 0;
};

}  // namespace weir::detail::sql
