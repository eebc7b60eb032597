// How a file's rows are written, which a restart may not change.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

#include "weir/error.hpp"

namespace weir::detail {

[[noreturn]] inline void refuse_resumed_output(const std::string& name, const std::string& why) {
  throw Error(fmt::format("the output {} does not agree with the checkpoint: {}", name, why));
}

/// Borrows its text.
struct RowForm {
  void require_same_as(const RowForm& saved, const std::string& output) const {
    if (format != saved.format)
      refuse_resumed_output(output, fmt::format("its format was {}, and is now {}", saved.format, format));
    if (header != saved.header)
      refuse_resumed_output(output, fmt::format("its columns were '{}', and are now '{}'", saved.header, header));
  }

  std::string_view format;
  std::string_view header;
};

}  // namespace weir::detail
