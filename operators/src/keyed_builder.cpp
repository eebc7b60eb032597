#include "weir/detail/keyed_builder.hpp"

#include <fmt/format.h>

#include <array>

#include "nodes.hpp"

namespace weir::detail {
namespace {

/// As the end of the operator's label. It is no setting, since a restart may change it.
std::string describe_expiry(const std::string& name, const ProcessOptions& options) {
  if (!options.expire_after) return {};
  check_positive(name, "expire_after", *options.expire_after);
  return ", expiring after " + format_duration(*options.expire_after);
}

std::string describe_extent(const std::string& name, const RollingExtent& extent) {
  if (extent.span) {
    check_positive(name, "span", *extent.span);
    return "the last " + format_duration(*extent.span);
  }
  if (extent.records < 1)
    refuse_node("operator", name, fmt::format("its number of records is {}, and must be above 0", extent.records));
  if (extent.is_everything()) return "all records";
  return extent.records == 1 ? "the last record" : fmt::format("the last {} records", extent.records);
}

}  // namespace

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

Link add_asof_join(const Link& left, const KeyNames& left_key, const Link& right, const KeyNames& right_key,
                   std::string name, const AsOfOptions& options, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  if (options.within) check_range("operator", name, "tolerance, within,", *options.within);
  const std::string within = options.within ? format_duration(*options.within) : "any time";
  const std::string key = fmt::format("{} = {}", describe_key(left_key), describe_key(right_key));
  return add_stateful(std::move(name), fmt::format("as-of join on {} within {}", key, within), {&left, &right},
                      options.lateness, {{"kind", "asof"}, {"window", within}, {"key", key}}, std::move(owned));
}

Link add_process(std::initializer_list<KeyedLink> inputs, std::string name, std::string kind,
                 const ProcessOptions& options, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  const KeyedLink& first = *inputs.begin();
  const KeyedLink& last = *std::prev(inputs.end());
  const std::string key = describe_key(first.key) + (inputs.size() == 1 ? "" : " = " + describe_key(last.key));
  std::string label = fmt::format("{} by {}{}", kind, key, describe_expiry(name, options));
  const auto add = [&](std::initializer_list<const Link*> parents) {
    return add_stateful(std::move(name), std::move(label), parents, options.lateness,
                        {{"kind", std::move(kind)}, {"key", key}}, std::move(owned));
  };
  return inputs.size() == 1 ? add({&first.link}) : add({&first.link, &last.link});
}

Schema rolling_schema(const Schema& record, Schema aggregates) {
  aggregates.fields.insert(aggregates.fields.begin(), record.fields.begin(), record.fields.end());
  aggregates.key_fields = record.key_fields;
  return aggregates;
}

Link add_rolling(const Link& from, RollingDescription rolling, const OperatorFactory* factory) {
  std::shared_ptr<const OperatorFactory> owned(factory);
  const std::string computed = describe_aggregates(rolling.name, rolling.aggregates);
  const std::string extent = describe_extent(rolling.name, rolling.extent);
  const std::string key = describe_key(rolling.key);
  const std::string by = rolling.key.empty() ? "" : " by " + key;
  const std::string expiry = describe_expiry(rolling.name, rolling.options);
  Link link =
      add_stateful(rolling.name, fmt::format("rolling {} over {}{}{}", computed, extent, by, expiry), {&from},
                   rolling.options.lateness,
                   {{"kind", "rolling"}, {"window", extent}, {"key", key}, {"aggregate", computed}}, std::move(owned));
  link.schema = std::make_shared<const Schema>(std::move(rolling.schema));
  return offer_to_taps(std::move(link), nullptr);
}

}  // namespace weir::detail
