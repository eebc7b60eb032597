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
  RawJson record;
};
WEIR_RECORD(LateRow, input, where, operator_name, watermark, record)

struct RejectedRow {
  std::string input;
  std::string where;
  std::string reason;
  std::string text;
};
WEIR_RECORD(RejectedRow, input, where, reason, text)

inline std::size_t late_output(const Graph& graph) { return graph.outputs.size() - 2; }
inline std::size_t rejected_output(const Graph& graph) { return graph.outputs.size() - 1; }

}  // namespace weir::detail
