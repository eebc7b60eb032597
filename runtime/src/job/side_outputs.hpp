// The rows of the two outputs that every job has.
#pragma once

#include <string>

#include "weir/detail/graph.hpp"
#include "weir/detail/schema_of.hpp"

namespace weir::detail {

struct LateRow {
  std::string input;
  std::string where;
  std::string operator_name;
  Time watermark;
  Json record;
};
WEIR_RECORD(LateRow, input, where, operator_name, watermark, record)

struct RejectedRow {
  std::string input;
  std::string where;
  std::string reason;
  std::string text;
};
WEIR_RECORD(RejectedRow, input, where, reason, text)

}  // namespace weir::detail
