// Says where a worker was when a job's code crashed. For a signal's handler, on the thread that got the signal.
#pragma once

#include <string>
#include <string_view>

namespace weir::detail {

/// Such as `operator` and `map#2`. Both are empty on a thread that is in no node. It is safe in any handler.
struct NodeInHand {
  std::string_view kind;
  std::string_view name;
};
NodeInHand node_in_hand() noexcept;

/// Such as `sales.csv:17`; empty if it is not known. It allocates, so after a crash it may hang or crash again.
std::string place_in_hand();

}  // namespace weir::detail
