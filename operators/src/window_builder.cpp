#include "weir/detail/window_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "nodes.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

Link add_any_window(const Link& from, WindowDescription window, std::string shape,
                    std::shared_ptr<const OperatorFactory> factory) {
  if (window.options.emit_empty && !window.key.empty())
    refuse_node("operator", window.name, "emit_empty is only for windows with no key");
  if (window.options.emit_empty && !window.covers_empty) {
    refuse_node("operator", window.name,
                "with emit_empty, min, max, mean, first, last and quantile need a function that returns a "
                "std::optional, so that an empty window's result can be absent");
  }
  if (window.every) {
    check_positive(window.name, "step for early rows", *window.every);
    shape += " every " + format_duration(*window.every);
  }
  const std::string computed = describe_aggregates(window.name, window.aggregates);
  const std::string by = window.key.empty() ? "" : " by " + describe_key(window.key);
  Link link =
      add_stateful(window.name, fmt::format("{} over {}{}", computed, shape, by), {&from}, window.options.lateness,
                   {{"window", shape}, {"key", describe_key(window.key)}, {"aggregate", computed}}, std::move(factory));
  if (window.options.lateness > Duration{} || window.every) {
    link.corrected_by = window.name;
  } else {
    window.schema.fields.pop_back();  // Every row's `change` is `result`.
  }
  link.schema = std::make_shared<const Schema>(std::move(window.schema));
  return offer_to_taps(std::move(link), nullptr);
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

}  // namespace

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
  if (window.every && shape.hop != shape.size) {
    refuse_node("operator", window.name,
                "early rows are for tumbling and calendar windows; a sliding one already reports at every hop");
  }
  check_hops(*from.graph, window.name, shape);
  std::string text = shape.hop == shape.size
                         ? "tumbling:" + format_duration(shape.size)
                         : fmt::format("sliding:{}/{}", format_duration(shape.size), format_duration(shape.hop));
  if (shape.offset != Duration{}) text += " offset " + format_duration(shape.offset);
  return add_any_window(from, std::move(window), text, std::move(owned));
}

Link add_window(const Link& from, WindowDescription window, const CalendarWindows& shape,
                const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  constexpr std::array units{"day", "week", "month"};
  const std::string text = fmt::format("{} in {}", units.at(static_cast<std::size_t>(shape.unit)), shape.zone.name());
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

Duration lateness_of_window(const Link& window) {
  const Node& node = window.graph->nodes[window.id.node];
  if (node.kind != NodeKind::stateful) {
    throw UsageError(
        fmt::format("settled() follows '{}', and must come straight after a window's aggregate(...)", node.name));
  }
  return node.lateness;
}

Link add_settled(const Link& window, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  const std::vector<Node>& nodes = window.graph->nodes;
  const Node& source = nodes[window.id.node];
  const std::string name = source.name + "-settled";
  const std::string label = "the last row of each window of " + source.name;
  // A job may ask for it more than once.
  const auto made = std::ranges::find_if(nodes, [&](const Node& node) { return node.label.starts_with(label + ','); });
  Link link{window.graph, {static_cast<std::size_t>(made - nodes.begin()), 0}, {}, nullptr};
  if (made == nodes.end()) {
    Settings settings = source.settings;
    std::erase_if(settings, [](const auto& setting) { return setting.first == "lateness"; });
    const Link corrections{window.graph, window.id, {}, nullptr};
    link = add_stateful(name, label, {&corrections}, lateness_of_window(window), std::move(settings), std::move(owned));
  }
  return link;
}

Link as_settled(const Link& window, Link results, bool is_live) {
  Schema schema = *window.schema;
  schema.fields.pop_back();  // Its `change`.
  // `as_of` follows the columns that identify a row.
  if (is_live) schema.fields.erase(schema.fields.begin() + static_cast<std::ptrdiff_t>(schema.key_fields.size()));
  results.corrected_by.clear();
  results.schema = std::make_shared<const Schema>(std::move(schema));
  const Node& node = results.graph->nodes[results.id.node];
  const bool is_new_operator =
      node.kind == NodeKind::stateful && std::ranges::count(results.graph->streams, node.name, &NamedStream::name) == 0;
  return is_new_operator ? offer_to_taps(std::move(results), nullptr) : results;
}

}  // namespace weir::detail
