#include "weir/detail/builder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/error.hpp"
#include "weir/internal/nested_fields.hpp"

namespace weir::detail {
namespace {

[[noreturn]] void refuse_node(std::string_view kind, const std::string& name, const std::string& reason) {
  throw UsageError(fmt::format("{} '{}': {}", kind, name, reason));
}

// Names become file names, metric labels and the PORT of --set PORT.OPTION.
void check_name(std::string_view kind, const std::string& name, bool taken) {
  const auto allowed = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; };
  if (name.empty() || !std::ranges::all_of(name, allowed))
    refuse_node(kind, name, "a name is letters, digits, '_' and '-'");
  if (taken) refuse_node(kind, name, "that name is taken");
}

void check_port_name(const Graph& graph, std::string_view kind, const std::string& name) {
  check_name(kind, name,
             name == output_name(OutputKind::late) || name == output_name(OutputKind::rejected) ||
                 std::ranges::count(graph.inputs, name, &InputSpec::name) > 0 ||
                 std::ranges::count(graph.outputs, name, &OutputSpec::name) > 0);
}

void check_range(std::string_view kind, const std::string& name, const char* what, Duration duration,
                 Duration lowest = {}) {
  if (duration < lowest) {
    refuse_node(kind, name,
                fmt::format("its {} is {}, and must be {}", what, format_duration(duration),
                            lowest > Duration{} ? "above 0" : "0 or more"));
  }
  if (duration > longest_duration || duration < -longest_duration)
    refuse_node(kind, name, fmt::format("its {} is over 10,000 years", what));
}

Link add_node(Graph& graph, Node node) {
  graph.nodes.push_back(std::move(node));
  return {&graph, {graph.nodes.size() - 1, 0}, {}, nullptr};
}

Node make_node(NodeKind kind, std::string name, std::string label, std::initializer_list<const Link*> parents) {
  Node node;
  node.kind = kind;
  node.name = std::move(name);
  node.label = std::move(label);
  for (const Link* parent : parents) node.parents.push_back(parent->id);
  return node;
}

Link add_stateful(std::string name, std::string label, std::initializer_list<const Link*> parents, Duration lateness,
                  Settings settings, std::shared_ptr<const OperatorFactory> factory) {
  Graph& graph = *(*parents.begin())->graph;
  check_name("operator", name, std::ranges::any_of(graph.nodes, [&](const Node& node) {
               return node.kind == NodeKind::stateful && node.name == name;
             }));
  check_range("operator", name, "lateness", lateness);
  for (const Link* parent : parents) {
    if (parent->corrected_by.empty()) continue;
    refuse_node(
        "operator", name,
        fmt::format("it follows '{0}', whose lateness makes it emit corrections, and would count each corrected window "
                    "twice. Give '{0}' no lateness and its input a longer delay instead; or feed this operator from a "
                    "second window without lateness; or write the rows of '{0}' to a table, which applies corrections.",
                    parent->corrected_by));
  }
  if (lateness > Duration{}) label += ", lateness " + format_duration(lateness);
  settings.emplace_back("lateness", format_duration(lateness));
  Node node = make_node(NodeKind::stateful, std::move(name), std::move(label), parents);
  node.stateful = std::move(factory);
  node.settings = std::move(settings);
  return add_node(graph, std::move(node));
}

std::string describe_key(const KeyNames& key) {
  KeyNames shown = key;
  std::ranges::replace(shown, std::string(), std::string("(function)"));
  return key.empty() ? "(none)" : fmt::format("{}", fmt::join(shown, ", "));
}

Link add_any_window(const Link& from, WindowDescription window, const std::string& shape,
                    std::shared_ptr<const OperatorFactory> factory) {
  std::vector<std::string> aggregates;
  for (const AggregateName& aggregate : window.aggregates) {
    if (aggregate.kind == "quantile" && !(aggregate.parameter >= 0 && aggregate.parameter <= 1)) {
      refuse_node("operator", window.name, "a quantile's fraction is from 0 to 1");
    }
    aggregates.push_back(aggregate.field.empty() ? aggregate.kind
                                                 : fmt::format("{}({})", aggregate.kind, aggregate.field));
    if (aggregate.kind == "top") aggregates.back() += fmt::format(" {}", aggregate.parameter);
  }
  const std::string computed = fmt::format("{}", fmt::join(aggregates, ", "));
  const std::string by = window.key.empty() ? "" : " by " + describe_key(window.key);
  Link link =
      add_stateful(window.name, fmt::format("{} over {}{}", computed, shape, by), {&from}, window.options.lateness,
                   {{"window", shape}, {"key", describe_key(window.key)}, {"aggregate", computed}}, std::move(factory));
  if (window.options.lateness > Duration{}) {
    link.corrected_by = window.name;
  } else {
    window.schema.fields.pop_back();  // Every row's `change` is `result`.
  }
  link.schema = std::make_shared<const Schema>(std::move(window.schema));
  return link;
}

/// One record gives a row for each hop in the window's size.
void check_hops(Graph& graph, const std::string& name, const FixedWindows& shape) {
  const std::int64_t hops = (shape.size + shape.hop - Duration{1}) / shape.hop;
  if (hops <= 10'000'000) return;
  const std::string cost = fmt::format("its size of {} is {} hops of {}, so a single record gives that many rows",
                                       format_duration(shape.size), hops, format_duration(shape.hop));
  if (hops > 1'000'000'000) refuse_node("operator", name, cost + "; the limit is a billion: give it a longer hop");
  graph.warnings.push_back(fmt::format("operator '{}': {}", name, cost));
}

void rename_columns(InputSpec& spec) {
  const std::string declared = fmt::format("; it has {}", fmt::join(column_names(spec.schema), ", "));
  if (const auto unknown = rename_fields(spec.schema.fields, spec.columns); !unknown.empty()) {
    refuse_node("input", spec.name,
                fmt::format("it has no field '{}'{}", unknown[0], has_several_types(spec.schema) ? "" : declared));
  }
}

}  // namespace

std::string AggregateName::column_or_default() const {
  if (!column.empty()) return column;
  const std::string prefix = kind == "quantile" ? fmt::format("p{:g}", parameter * 100) : kind;
  return field.empty() ? prefix : prefix + '_' + field;
}

std::string key_column(const KeyNames& key, std::size_t index, bool is_record) {
  if (!key[index].empty() || is_record) return key[index];
  return key.size() == 1 ? "key" : fmt::format("key_{}", index + 1);
}

void check_positive(const std::string& operator_name, const char* what, Duration duration) {
  check_range("operator", operator_name, what, duration, Duration{1});
}

void set_tags(InputSpec& spec, const std::string& tag, const std::vector<std::string>& tags) {
  if (!has_several_types(spec.schema)) {
    if (tag == NestedType().tag && tags.empty()) return;
    refuse_node("input", spec.name, "tag and tags are for an input whose type is a std::variant of records");
  }
  NestedType variant = spec.schema.fields[0].nested();
  variant.tag = tag;
  if (!tags.empty() && tags.size() != variant.parts.size())
    refuse_node("input", spec.name, fmt::format("it has {} types, and {} tags", variant.parts.size(), tags.size()));
  for (std::size_t index = 0; index < variant.parts.size(); ++index) {
    std::string& name = variant.parts[index].name;
    if (!tags.empty()) name = tags[index];
    const auto is_alike = [&](const Field& other) { return other.name == name; };
    if (name.empty() || std::ranges::any_of(std::span(variant.parts).first(index), is_alike))
      refuse_node("input", spec.name,
                  fmt::format("its type {} needs a tag of its own: give each one in the option tags", index + 1));
  }
  spec.schema.fields[0].adapted = std::make_shared<const NestedType>(std::move(variant));
}

Link add_input(Graph& graph, InputSpec spec, std::optional<std::size_t> time_offset) {
  check_port_name(graph, "input", spec.name);
  if (graph.inputs.size() + 1 >= derived_partition >> partition_bits)
    refuse_node("input", spec.name, "the job has too many inputs");
  check_range("input", spec.name, "delay", spec.delay.value_or(Duration{}));
  check_range("input", spec.name, "idle", spec.idle.value_or(Duration{}));
  rename_columns(spec);
  for (std::size_t index = 0; index < spec.schema.fields.size(); ++index) {
    if (spec.schema.fields[index].offset == time_offset) spec.schema.time_field = index;
  }
  if (time_offset && !spec.schema.time_field)
    refuse_node("input", spec.name, "its event time is not among the fields that WEIR_RECORD names");

  Node node = make_node(NodeKind::input, spec.name, "input", {});
  node.index = graph.inputs.size();
  graph.inputs.push_back(std::move(spec));
  return add_node(graph, std::move(node));
}

Link add_step(const Link& from, const char* kind, const StepFactory* factory, bool same_type) {
  std::shared_ptr<const StepFactory> owned(factory);
  const auto number = 1 + std::ranges::count(from.graph->nodes, std::string(kind), &Node::label);
  Node node = make_node(NodeKind::step, fmt::format("{}#{}", kind, number), kind, {&from});
  node.step = std::move(owned);
  Link link = add_node(*from.graph, std::move(node));
  link.corrected_by = from.corrected_by;
  if (same_type) link.schema = from.schema;
  return link;
}

Link add_merge(const Link& first, const Link& second) {
  const auto number = 1 + std::ranges::count(first.graph->nodes, NodeKind::merge, &Node::kind);
  Link link =
      add_node(*first.graph, make_node(NodeKind::merge, fmt::format("merge#{}", number), "merge", {&first, &second}));
  // The stream with corrections has the `change` column.
  const Link& leading = second.corrected_by.empty() ? first : second;
  link.corrected_by = leading.corrected_by;
  link.schema = leading.schema;
  return link;
}

Link add_window(const Link& from, WindowDescription window, const FixedWindows& shape, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  check_positive(window.name, "window's size", shape.size);
  check_positive(window.name, "window's hop", shape.hop);
  check_range("operator", window.name, "window's offset", shape.offset, Duration::min());
  if (shape.hop > shape.size) {
    refuse_node("operator", window.name,
                fmt::format("its hop of {} is longer than its size of {}, so some records would be in no window",
                            format_duration(shape.hop), format_duration(shape.size)));
  }
  check_hops(*from.graph, window.name, shape);
  if (window.options.emit_empty && !window.key.empty())
    refuse_node("operator", window.name, "emit_empty is only for windows with no key");
  if (window.options.emit_empty && !window.covers_empty) {
    refuse_node("operator", window.name,
                "with emit_empty, min, max, mean, first, last and quantile need a function that returns a "
                "std::optional, so that an empty window's result can be absent");
  }
  std::string text = shape.hop == shape.size
                         ? "tumbling:" + format_duration(shape.size)
                         : fmt::format("sliding:{}/{}", format_duration(shape.size), format_duration(shape.hop));
  if (shape.offset != Duration{}) text += " offset " + format_duration(shape.offset);
  return add_any_window(from, std::move(window), text, std::move(owned));
}

Link add_window(const Link& from, WindowDescription window, const SessionWindows& shape,
                const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  check_positive(window.name, "session's gap", shape.gap);
  if (window.options.emit_empty)
    refuse_node("operator", window.name, "emit_empty is not for sessions, which are never empty");
  return add_any_window(from, std::move(window), "session:" + format_duration(shape.gap), std::move(owned));
}

Link add_join(const Link& left, const KeyNames& left_key, const Link& right, const KeyNames& right_key,
              std::string name, const JoinOptions& options, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  check_range("operator", name, "lower bound", options.lower, Duration::min());
  check_range("operator", name, "upper bound", options.upper, Duration::min());
  const std::string within = fmt::format("{}..{}", format_duration(options.lower), format_duration(options.upper));
  if (options.lower > options.upper)
    refuse_node("operator", name,
                fmt::format("nothing can match within {}: the lower bound is above the upper", within));
  constexpr std::array kinds{"inner", "left", "right", "full"};
  const std::string kind = kinds.at(static_cast<std::size_t>(options.kind));
  const std::string key = fmt::format("{} = {}", describe_key(left_key), describe_key(right_key));
  return add_stateful(std::move(name), fmt::format("{} join on {} within {}", kind, key, within), {&left, &right},
                      options.lateness, {{"window", within}, {"key", key}, {"kind", kind}}, std::move(owned));
}

Link add_process(const Link& from, const KeyNames& key, std::string name, std::string kind, Duration lateness,
                 const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  std::string label = fmt::format("{} by {}", kind, describe_key(key));
  return add_stateful(std::move(name), std::move(label), {&from}, lateness,
                      {{"kind", std::move(kind)}, {"key", describe_key(key)}}, std::move(owned));
}

void add_output(const Link& from, std::string name, Schema schema, const std::vector<std::string>& key,
                std::shared_ptr<Sink> sink) {
  Graph& graph = *from.graph;
  check_port_name(graph, "output", name);
  const std::vector<std::string> columns = column_names(schema);
  for (const std::string& column : columns) {
    if (!sink && std::ranges::count(columns, column) > 1) {
      refuse_node("output", name,
                  fmt::format("it has two columns named '{}': name an aggregate's with .as(\"...\")", column));
    }
  }
  if (!key.empty()) schema.key_fields.clear();
  for (const std::string& column : key) {
    const auto found = std::ranges::find(columns, column);
    if (found == columns.end())
      refuse_node("output", name,
                  fmt::format("its key '{}' is not among its columns: {}", column, fmt::join(columns, ", ")));
    schema.key_fields.push_back(static_cast<std::size_t>(found - columns.begin()));
  }
  Node node = make_node(NodeKind::output, name, "output", {&from});
  node.index = graph.outputs.size();
  graph.outputs.push_back({std::move(name), std::move(schema), std::move(sink)});
  add_node(graph, std::move(node));
}

}  // namespace weir::detail
