#include "exchange/bad_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace weir::detail {

InHand& in_hand() {
  static thread_local InHand hand;
  return hand;
}

bool reject_record(const Meta& meta, Origin* origin, std::string json) {
  const InHand& hand = in_hand();
  return hand.bad_records->reject(*hand.node, meta, origin, std::move(json));
}

void BadRecords::report_unread(std::size_t input, RejectedRecord record, Time watermark) {
  report({job_.graph().inputs[input].name, std::move(record.where), std::move(record.reason), std::move(record.text)},
         input, watermark);
}

bool BadRecords::reject(const Node& node, const Meta& meta, Origin* origin, std::string json) {
  // A `process` that fails half-way may leave its state in any condition, so only it can say that all is well.
  if (!is_bad_record(job_.plan.reject_exceptions && node.kind == NodeKind::step)) return false;
  const Graph& graph = job_.graph();
  const std::size_t input = meta.stamp.place.partition >> partition_bits;
  report({input < graph.inputs.size() ? graph.inputs[input].name : "", place_of(meta, origin),
          fmt::format("operator '{}': {}", node.name, current_message()),
          origin != nullptr ? origin->text(meta.stamp.place) : std::move(json)},
         input, origin != nullptr ? meta.stamp.watermark : std::max(meta.time, meta.stamp.watermark));
  ++rejected_by_functions_;
  job_.metrics.nodes[static_cast<std::size_t>(&node - graph.nodes.data())][lane_].rejected.add(1);
  return true;
}

std::string BadRecords::place_of(const Meta& meta, Origin* origin) const {
  const Place& place = meta.stamp.place;
  if (origin != nullptr) return origin->where(place);
  const std::size_t input = place.partition >> partition_bits;
  if (input >= job_.graph().inputs.size()) return "event time " + format_time(meta.time);
  return fmt::format("record {} of partition {} of input '{}', event time {}", place.position + 1,
                     place.partition % (1U << partition_bits), job_.graph().inputs[input].name, format_time(meta.time));
}

bool BadRecords::skips(std::size_t input) const {
  const Plan& plan = job_.plan;
  if (input < plan.tuning.size()) return plan.skips_bad_records(input);
  for (std::size_t any = 0; any < plan.tuning.size(); ++any) {
    if (plan.skips_bad_records(any)) return true;
  }
  return false;
}

void BadRecords::report(const RejectedRow& row, std::size_t input, Time watermark) {
  if (!job_.graph().outputs[job_.graph().output_of(OutputKind::rejected)].sink) {
    if (!skips(input)) {
      throw NodeError(fmt::format("{}: {}\nTo go on past bad records and keep them, add --output rejected=FILE.",
                                  row.where, row.reason));
    }
    if (const std::uint64_t count = ++job_.metrics.skipped_records; count <= 8 || std::has_single_bit(count)) {
      job_.plan.warn(fmt::format("{}: {}; skipped, which makes {} so far (--output rejected=FILE keeps them)",
                                 row.where, row.reason, count));
    }
  }
  const Meta meta{job_.plan.clock->now(), {watermark, {}}};
  write_({reinterpret_cast<const std::byte*>(&row), &meta, 1});
}

}  // namespace weir::detail
