#include "exchange/downstream.hpp"

#include <algorithm>

#include "exchange/plumbing_steps.hpp"
#include "exchange/state_meter.hpp"
#include "job/side_outputs.hpp"

namespace weir::detail {

/// One sender, with an edge to each lane of its operator.
class Downstream::Channel {
 public:
  Channel(JobContext& job, Wiring& wiring, std::size_t lane, std::size_t root, std::size_t node, std::size_t inlet,
          OperatorContext& context)
      : root_(root),
        node_(job.graph().nodes[node]),
        meter_(job, job.metrics.nodes[node][lane], [this] { return sender_->size(); }) {
    for (std::size_t target = 0; target < job.lanes(); ++target) {
      auto edge = std::make_unique<Edge>(*node_.stateful, inlet, job.plan.sizes.queue_capacity,
                                         *job.control.workers()[lane], *job.control.workers()[target]);
      edges_.push_back(edge.get());
      parcels_.push_back(edge->empty_parcel());
      wiring.in_edges[node][target].push_back(std::move(edge));
    }
    sender_ = node_.stateful->make_sender(inlet, parcels_, context);
  }

  [[nodiscard]] std::size_t root() const { return root_; }
  Sender& sender() { return *sender_; }
  StateMeter& meter() { return meter_; }

  void send(const Progress& progress, Barrier barrier) {
    try {
      sender_->flush(barrier.id != 0 ? plus_infinity : progress.frontier.watermark);
    } catch (...) {
      fail_in(node_);
    }
    meter_.note_change();
    // What a barrier has flushed is about to be counted by the operator.
    barrier.id != 0 ? meter_.refresh_now() : void(meter_.refresh());

    const bool news = barrier.id != 0 || progress.frontier != sent_;
    sent_ = progress.frontier;
    for (std::size_t target = 0; target < edges_.size(); ++target) {
      Parcel* full =
          parcels_[target]->empty() ? nullptr : std::exchange(parcels_[target], edges_[target]->empty_parcel());
      if (full == nullptr && !news) continue;
      edges_[target]->send({full, progress, barrier});
      may_be_held_back_ = true;
    }
  }

  bool drain() {
    if (!may_be_held_back_) return true;
    may_be_held_back_ = false;
    for (Edge* edge : edges_) may_be_held_back_ = !edge->drain() || may_be_held_back_;
    return !may_be_held_back_;
  }

 private:
  std::size_t root_;
  const Node& node_;
  StateMeter meter_;
  std::vector<Edge*> edges_;
  std::vector<Parcel*> parcels_;
  std::unique_ptr<Sender> sender_;
  Stamp sent_;
  bool may_be_held_back_ = false;
};

class Downstream::NodeContext final : public OperatorContext {
 public:
  NodeContext(Downstream& downstream, std::size_t node)
      : downstream_(downstream),
        graph_(downstream.job_.graph()),
        name_(graph_.nodes[node].name),
        metrics_(downstream.job_.metrics.nodes[node][downstream.lane_]),
        keeps_late_(downstream.wiring_.outputs[graph_.output_of(OutputKind::late)].wanted()) {}

  OriginalRecord describe(const Batch& batch, std::size_t index) override {
    if (!keeps_late_ || batch.origin == nullptr) return {};
    const Place& place = batch.meta[index].stamp.place;
    return {batch.origin->where(place), batch.origin->original_json(place)};
  }

  void report_late(const Stamp& stamp, OriginalRecord record) override {
    ++downstream_.late_count_;
    metrics_.late.add(1);
    if (!keeps_late_) return;
    const std::size_t input = stamp.place.partition >> partition_bits;
    const LateRow row{input < graph_.inputs.size() ? graph_.inputs[input].name : "",
                      std::move(record.where),
                      name_,
                      stamp.watermark,
                      {std::move(record.json)}};
    const Meta meta{stamp.watermark, stamp};
    downstream_.write(graph_.output_of(OutputKind::late), {reinterpret_cast<const std::byte*>(&row), &meta, 1});
  }

  void count_partly_late() override { metrics_.partly_late.add(1); }
  void count_correction() override { metrics_.corrections.add(1); }

 private:
  Downstream& downstream_;
  const Graph& graph_;
  const std::string& name_;
  NodeMetrics& metrics_;
  bool keeps_late_;
};

Downstream::Downstream(JobContext& job, Wiring& wiring, std::size_t lane, const std::vector<StreamId>& roots,
                       std::uint64_t epoch)
    : job_(job),
      wiring_(wiring),
      lane_(lane),
      epoch_(epoch),
      outputs_{job.graph().output_of(OutputKind::late), job.graph().output_of(OutputKind::rejected)} {
  for (Output& output : wiring.outputs) writers_.emplace_back(output, lane);
  for (std::size_t root = 0; root < roots.size(); ++root) heads_.push_back(&build_consumers(root, roots[root]));
}

Downstream::~Downstream() = default;

template <class Kind, class... Arguments>
Step& Downstream::own(Arguments&&... arguments) {
  return *steps_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
}

Step& Downstream::build_consumers(std::size_t root, StreamId stream) {
  std::vector<FanOut::Consumer> consumers;
  const std::vector<Node>& nodes = job_.graph().nodes;
  for (std::size_t node = stream.node + 1; node < nodes.size(); ++node) {
    for (std::size_t inlet = 0; inlet < nodes[node].parents.size(); ++inlet) {
      const StreamId parent = nodes[node].parents[inlet];
      if (parent.node != stream.node || parent.outlet != stream.outlet) continue;
      consumers.push_back({&build_node(root, node, inlet), &nodes[node], &job_.metrics.nodes[node][lane_]});
    }
  }
  return own<FanOut>(job_.metrics.nodes[stream.node][lane_], std::move(consumers));
}

// What follows a merge is built once for each stream that enters it, so every sender has a single root and progress.
Step& Downstream::build_node(std::size_t root, std::size_t node, std::size_t inlet) {
  const Node& spec = job_.graph().nodes[node];
  switch (spec.kind) {
    case NodeKind::step: {
      Step& next = build_consumers(root, {node, 0});
      return *steps_.emplace_back(spec.step->make(next));
    }
    case NodeKind::merge:
      return own<MergeBranch>(build_consumers(root, {node, 0}), inlet, spec.parents.size());
    case NodeKind::stateful:
      return channels_.emplace_back(std::make_unique<Channel>(job_, wiring_, lane_, root, node, inlet, context(node)))
          ->sender();
    case NodeKind::output:
      outputs_.push_back(spec.index);
      return own<CallbackStep>([this, output = spec.index](const Batch& batch) {
        write(output, {static_cast<const std::byte*>(batch.values), batch.meta, batch.size});
      });
    case NodeKind::input:
      break;
  }
  throw UsageError("an input cannot follow another node");
}

OperatorContext& Downstream::context(std::size_t node) {
  std::unique_ptr<NodeContext>& found = contexts_[node];
  if (!found) found = std::make_unique<NodeContext>(*this, node);
  return *found;
}

bool Downstream::drained() {
  bool all = true;
  for (const auto& channel : channels_) all = channel->drain() && all;
  return all;
}

Uptime Downstream::refresh_meters() {
  Uptime next = Uptime::max();
  for (const auto& channel : channels_) next = std::min(next, channel->meter().refresh());
  return next;
}

bool Downstream::ready() {
  return drained() && std::ranges::none_of(outputs_, [&](std::size_t output) { return writers_[output].full(epoch_); });
}

void Downstream::send(std::size_t root, const Progress& progress) {
  for (const auto& channel : channels_) {
    if (channel->root() == root) channel->send(progress, {});
  }
}

void Downstream::send_barrier(std::span<const Progress> progress, Barrier barrier) {
  for (const auto& channel : channels_) channel->send(progress[channel->root()], barrier);
  epoch_ = barrier.id + 1;
}

void Downstream::begin_turn() {
  for (const std::size_t output : outputs_) writers_[output].begin_turn();
}

}  // namespace weir::detail
