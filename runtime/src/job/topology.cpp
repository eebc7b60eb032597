#include "job/topology.hpp"

#include <algorithm>

namespace weir::detail {
namespace {

InputRole role_of(const Graph& graph, std::size_t input_node) {
  InputRole role{.node = input_node, .operators = {}, .neighbours = {}, .group = graph.nodes[input_node].index};
  std::vector<bool> reached(graph.nodes.size());
  std::vector<bool> statelessly(graph.nodes.size());
  reached[input_node] = statelessly[input_node] = true;
  for (std::size_t index = input_node + 1; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    for (const StreamId parent : node.parents) {
      if (reached[parent.node]) reached[index] = true;
      if (statelessly[parent.node] && node.kind != NodeKind::stateful) statelessly[index] = true;
    }
    if (reached[index] && node.kind == NodeKind::stateful) role.operators.push_back(index);
    if (statelessly[index] && node.kind == NodeKind::output && graph.outputs[node.index].sink) role.keeps_order = true;
  }
  return role;
}

}  // namespace

std::vector<InputRole> input_roles(const Graph& graph) {
  std::vector<InputRole> roles(graph.inputs.size());
  for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
    if (graph.nodes[node].kind == NodeKind::input) roles[graph.nodes[node].index] = role_of(graph, node);
  }
  for (InputRole& one : roles) {
    for (std::size_t input = 0; input < roles.size(); ++input) {
      const InputRole& other = roles[input];
      if (&other != &one && std::ranges::find_first_of(one.operators, other.operators) == one.operators.end()) continue;
      one.neighbours.push_back(input);
      const std::size_t from = other.group;
      const std::size_t to = one.group;
      for (InputRole& role : roles) role.group = role.group == from ? to : role.group;
    }
  }
  return roles;
}

}  // namespace weir::detail
