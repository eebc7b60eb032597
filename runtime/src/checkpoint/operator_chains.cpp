#include "checkpoint/operator_chains.hpp"

#include <array>

#include "weir/detail/assert.hpp"
#include "weir/detail/stage.hpp"
#include "weir/internal/shape_conversion.hpp"

namespace weir::detail {
namespace {

SavedOperator describe_operator(const Node& node, Time watermark, const Plan& plan) {
  const StateShapes shapes = node.stateful->shapes();
  SavedOperator saved{
      node.name, node.settings, encode_shape(shapes.key), encode_shape(shapes.entry), encode_shape(shapes.transient),
      watermark};
  if (plan.key_owners() > 1)
    std::ranges::transform(shapes.parcels, std::back_inserter(saved.parcel_shapes), encode_shape);
  return saved;
}

}  // namespace

std::uint64_t OperatorChains::write(StatePiece piece) {
  ByteWriter count;
  count.append_length(piece.bytes.runs);
  const Segment segment = store_.add(std::array{count.view(), piece.bytes.contents.view(), piece.bytes.entries.view()});
  written_[operator_chain(plan_.graph.nodes[piece.node].name, piece.lane, piece.lifetime)].push_back(segment);
  const std::size_t size = std::exchange(piece.bytes, {}).entries.size();
  *piece.unwritten_bytes -= size;
  piece.worker->wake();
  return segment.size;
}

std::vector<SavedOperator> OperatorChains::finish(const std::vector<LaneReport>& reports, Manifest& manifest) {
  std::vector<SavedOperator> operators;
  for (const LaneReport& report : reports) {
    if (!report.node) continue;
    const Node& node = plan_.graph.nodes[*report.node];
    SavedOperator* saved = find_named(operators, node.name);
    if (saved == nullptr) saved = &operators.emplace_back(describe_operator(node, report.watermark, plan_));
    assert_that(saved->watermark == report.watermark, "every lane has been told the same progress by a barrier");
    saved->last_time = std::max(saved->last_time, report.last_time);
    saved->keys += report.keys;
    saved->lateness = report.lateness;
    saved->keep_from(report.kept_from);
    for (std::size_t group = 0; group < report.emitted_until.size(); ++group) {
      saved->emitted_until.resize(key_groups, report.watermark);
      if (plan_.lane_of(group) == report.lane) saved->emitted_until[group] = report.emitted_until[group];
    }

    const std::string name = operator_chain(node.name, report.lane, StatePart::Lifetime::lasting);
    if (report.everything) continue;
    const std::vector<Segment>& earlier = chain_of(*store_.latest(), name);
    if (!earlier.empty()) written_[name].insert(written_[name].begin(), earlier.begin(), earlier.end());
  }
  manifest.chains.merge(std::exchange(written_, {}));
  std::ranges::sort(operators, {}, &SavedOperator::name);
  return operators;
}

}  // namespace weir::detail
