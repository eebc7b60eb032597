#include "weir/detail/assert.hpp"

#include <fmt/format.h>

#include <string_view>

#include "weir/error.hpp"

namespace weir::detail {

void fail_assertion(const char* invariant, const char* file, unsigned line) {
  const std::string_view path = file;
  throw Error(fmt::format("a fault in weir itself, at {}:{}: it is no longer true that {}. Please report it.",
                          path.substr(path.rfind('/') + 1), line, invariant));
}

}  // namespace weir::detail
