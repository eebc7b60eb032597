#include <fmt/format.h>

#include <algorithm>

#include "job/failure.hpp"
#include "job/side_outputs.hpp"
#include "weir/internal/plan.hpp"

namespace weir::detail {
namespace {

std::string parameter_list(const Graph& graph) {
  if (graph.params.empty()) return fmt::format("job '{}' takes no parameters", graph.name);
  std::string list = fmt::format("job '{}' takes:", graph.name);
  for (const ParamSpec& param : graph.params) {
    list += fmt::format("\n  {}{}: {}", param.name, param.required ? " (required)" : "", param.help);
  }
  return list;
}

const ParamSpec* first_missing_parameter(const Graph& graph) {
  const auto missing = std::ranges::find_if(graph.params, [&](const ParamSpec& param) {
    return param.required && std::ranges::count(graph.arguments, param.name, &Settings::value_type::first) == 0;
  });
  return missing == graph.params.end() ? nullptr : &*missing;
}

void refuse_unknown_parameters(const Graph& graph) {
  for (const auto& [name, value] : graph.arguments) {
    if (std::ranges::count(graph.params, name, &ParamSpec::name) == 0) {
      throw UsageError(fmt::format("unknown parameter '{}'; {}", name, parameter_list(graph)));
    }
  }
}

Graph build_what_can_be(const JobDefinition& job, Settings arguments, const Graph* sibling) {
  Graph graph;
  if (sibling != nullptr) graph.shared_metrics = sibling->metrics;
  graph.name = job.name;
  graph.arguments = std::move(arguments);
  try {
    job.build(graph);
    refuse_unknown_parameters(graph);
  } catch (const UsageError&) {
    throw;
  } catch (...) {
    // The job was given an empty stand-in for a missing parameter, so its complaint would only mislead.
    if (first_missing_parameter(graph) == nullptr) {
      throw UsageError(fmt::format("job '{}' could not be built: {}", job.name, current_message()));
    }
  }
  graph.outputs.push_back({output_name(OutputKind::late), schema_of<LateRow>(), nullptr, OutputKind::late});
  graph.outputs.push_back({output_name(OutputKind::rejected), schema_of<RejectedRow>(), nullptr, OutputKind::rejected});
  for (Field& field : graph.outputs[graph.output_of(OutputKind::late)].schema.fields) {
    if (field.name == "operator_name") field.name = "operator";  // A keyword in C++.
  }
  return graph;
}

}  // namespace

std::size_t Graph::output_of(OutputKind kind) const {
  return static_cast<std::size_t>(std::ranges::find(outputs, kind, &OutputSpec::kind) - outputs.begin());
}

Graph sketch_graph(const JobDefinition& job, Settings arguments) {
  return build_what_can_be(job, std::move(arguments), nullptr);
}

Graph build_graph(const JobDefinition& job, Settings arguments, const Graph* sibling) {
  Graph graph = build_what_can_be(job, std::move(arguments), sibling);
  if (const ParamSpec* missing = first_missing_parameter(graph)) {
    throw UsageError(fmt::format("missing --param {}=VALUE; {}", missing->name, parameter_list(graph)));
  }
  if (graph.inputs.empty()) throw UsageError(fmt::format("job '{}' has no input", graph.name));
  return graph;
}

}  // namespace weir::detail
