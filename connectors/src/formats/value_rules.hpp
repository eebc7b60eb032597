// The options by which one input's values are read, whatever its format. Immutable, so threads may share it.
#pragma once

#include <optional>
#include <string>

#include "formats/times/time_reader.hpp"
#include "weir/internal/formats.hpp"

namespace weir::detail {

struct ValueRules {
  ValueRules(PortOptions& options, bool live)
      : port(options.port()), times(options, live), trim(options.flag("trim")) {}

  std::string port;
  decoding::TimeReader times;
  /// Where it is not set, spaces around text are kept and warned of.
  std::optional<bool> trim;
};

}  // namespace weir::detail
