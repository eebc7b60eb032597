// What the shape of a job's graph means for each of its inputs.
#pragma once

#include <cstddef>
#include <vector>

#include "weir/detail/graph.hpp"

namespace weir::detail {

struct InputRole {
  std::size_t node = 0;
  /// Every stateful operator downstream.
  std::vector<std::size_t> operators;
  /// The input itself and those that feed one of its operators, in ascending order.
  std::vector<std::size_t> neighbours;
  /// Inputs that share an operator, directly or through a third, have the same group.
  std::size_t group = 0;
  /// Its records reach a bound output through stateless steps alone, so each partition's must stay in order.
  bool keeps_order = false;
};

std::vector<InputRole> input_roles(const Graph& graph);

}  // namespace weir::detail
