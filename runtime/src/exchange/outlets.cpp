#include "exchange/outlets.hpp"

#include <algorithm>

#include "exchange/plumbing_steps.hpp"
#include "exchange/state_meter.hpp"
#include "job/side_outputs.hpp"

namespace weir::detail {

/// One sender, with an edge to each lane of its operator.
class Outlets::Channel {
 public:
  Channel(JobContext& job, std::size_t lane, std::size_t root, std::size_t node, std::size_t port, Host& host)
      : root_(root),
        node_(job.graph().nodes[node]),
        meter_(job, job.node_figures[job.cell(node, lane)], [this] { return sender_->size(); }) {
    for (std::size_t target = 0; target < job.lanes(); ++target) {
      auto edge = std::make_unique<Edge>(*node_.stateful, port, job.plan.sizes.queue_capacity, *job.strands[lane],
                                         *job.strands[target]);
      edges_.push_back(edge.get());
      parcels_.push_back(edge->empty_parcel());
      job.inboxes[job.cell(node, target)].push_back(std::move(edge));
    }
    sender_ = node_.stateful->make_sender(port, parcels_, host);
  }

  [[nodiscard]] std::size_t root() const { return root_; }
  Sender& sender() { return *sender_; }
  StateMeter& meter() { return meter_; }

  void send(const Mark& mark, Barrier barrier) {
    try {
      sender_->flush(barrier.id != 0 ? plus_infinity : mark.frontier.watermark);
    } catch (...) {
      fail_in(node_);
    }
    meter_.note_change();
    // What a barrier has flushed is about to be counted by the operator.
    barrier.id != 0 ? meter_.refresh_now() : void(meter_.refresh());

    const bool news = barrier.id != 0 || mark.frontier != sent_;
    sent_ = mark.frontier;
    for (std::size_t target = 0; target < edges_.size(); ++target) {
      Parcel* full =
          parcels_[target]->empty() ? nullptr : std::exchange(parcels_[target], edges_[target]->empty_parcel());
      if (full == nullptr && !news) continue;
      edges_[target]->send({full, mark, barrier});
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

class Outlets::NodeHost final : public Host {
 public:
  NodeHost(Outlets& outlets, std::size_t node)
      : outlets_(outlets),
        graph_(outlets.job_.graph()),
        name_(graph_.nodes[node].name),
        figures_(outlets.job_.node_figures[outlets.job_.cell(node, outlets.lane_)]),
        keeps_late_(outlets.job_.outputs[late_output(graph_)].wanted()) {}

  LateRecord describe(const Batch& batch, std::size_t index) override {
    if (!keeps_late_ || batch.origin == nullptr) return {};
    const Place& place = batch.meta[index].stamp.place;
    return {batch.origin->where(place), batch.origin->original_json(place)};
  }

  void report_late(const Stamp& stamp, LateRecord record) override {
    ++outlets_.late_count_;
    figures_.late.add(1);
    if (!keeps_late_) return;
    const std::size_t input = stamp.place.partition >> partition_bits;
    const LateRow row{input < graph_.inputs.size() ? graph_.inputs[input].name : "",
                      std::move(record.where),
                      name_,
                      stamp.watermark,
                      {std::move(record.json)}};
    const Meta meta{stamp.watermark, stamp};
    outlets_.write(late_output(graph_), {reinterpret_cast<const std::byte*>(&row), &meta, 1});
  }

  void count_partly_late() override { figures_.partly_late.add(1); }
  void count_correction() override { figures_.corrections.add(1); }

 private:
  Outlets& outlets_;
  const Graph& graph_;
  const std::string& name_;
  NodeFigures& figures_;
  bool keeps_late_;
};

Outlets::Outlets(JobContext& job, std::size_t lane, const std::vector<StreamId>& roots, std::uint64_t epoch)
    : job_(job),
      lane_(lane),
      epoch_(epoch),
      outputs_{&job.outputs[late_output(job.graph())], &job.outputs[rejected_output(job.graph())]} {
  for (std::size_t root = 0; root < roots.size(); ++root) heads_.push_back(&build_consumers(root, roots[root]));
}

Outlets::~Outlets() = default;

template <class Kind, class... Arguments>
Step& Outlets::own(Arguments&&... arguments) {
  return *steps_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
}

Step& Outlets::build_consumers(std::size_t root, StreamId stream) {
  std::vector<FanOut::Consumer> consumers;
  const std::vector<Node>& nodes = job_.graph().nodes;
  for (std::size_t node = stream.node + 1; node < nodes.size(); ++node) {
    for (std::size_t port = 0; port < nodes[node].parents.size(); ++port) {
      const StreamId parent = nodes[node].parents[port];
      if (parent.node != stream.node || parent.port != stream.port) continue;
      consumers.push_back({&build_node(root, node, port), &nodes[node], &job_.node_figures[job_.cell(node, lane_)]});
    }
  }
  return own<FanOut>(job_.node_figures[job_.cell(stream.node, lane_)], std::move(consumers));
}

// What follows a merge is built once for each stream that enters it, so every sender has a single root and mark.
Step& Outlets::build_node(std::size_t root, std::size_t node, std::size_t port) {
  const Node& spec = job_.graph().nodes[node];
  switch (spec.kind) {
    case NodeKind::step: {
      Step& next = build_consumers(root, {node, 0});
      return *steps_.emplace_back(spec.step->make(next));
    }
    case NodeKind::merge:
      return own<MergeBranch>(build_consumers(root, {node, 0}), port, spec.parents.size());
    case NodeKind::stateful:
      return channels_.emplace_back(std::make_unique<Channel>(job_, lane_, root, node, port, host(node)))->sender();
    case NodeKind::output:
      outputs_.push_back(&job_.outputs[spec.index]);
      return own<CallbackStep>([this, output = spec.index](const Batch& batch) {
        write(output, {static_cast<const std::byte*>(batch.values), batch.meta, batch.size});
      });
    case NodeKind::input:
      break;
  }
  throw UsageError("an input cannot follow another node");
}

Host& Outlets::host(std::size_t node) {
  std::unique_ptr<NodeHost>& found = hosts_[node];
  if (!found) found = std::make_unique<NodeHost>(*this, node);
  return *found;
}

bool Outlets::drained() {
  bool all = true;
  for (const auto& channel : channels_) all = channel->drain() && all;
  return all;
}

Uptime Outlets::refresh_meters() {
  Uptime next = Uptime::max();
  for (const auto& channel : channels_) next = std::min(next, channel->meter().refresh());
  return next;
}

bool Outlets::ready() {
  return drained() && std::ranges::none_of(outputs_, [&](const Output* output) { return output->full(epoch_); });
}

void Outlets::send(std::size_t root, const Mark& mark) {
  for (const auto& channel : channels_) {
    if (channel->root() == root) channel->send(mark, {});
  }
}

void Outlets::send_barrier(std::span<const Mark> marks, Barrier barrier) {
  for (const auto& channel : channels_) channel->send(marks[channel->root()], barrier);
  epoch_ = barrier.id + 1;
}

void Outlets::write(std::size_t output, const Rows& rows) { job_.outputs[output].write(epoch_, rows, scratch_); }

}  // namespace weir::detail
