#include "exchange/downstream.hpp"

#include <algorithm>

#include "exchange/out_edges.hpp"
#include "exchange/plumbing_steps.hpp"
#include "shuffle/remote_parcels.hpp"
#include "weir/detail/assert.hpp"

namespace weir::detail {

/// One sender, with an edge to each lane of its operator.
class Downstream::Channel {
 public:
  Channel(JobContext& job, Wiring& wiring, std::size_t lane, std::size_t root, std::size_t node, std::size_t inlet,
          OperatorContext& context)
      : root_(root),
        node_index_(node),
        node_(job.graph().nodes[node]),
        edges_(job, wiring, *job.control.workers()[lane], node, inlet),
        parcels_(job.plan.key_owners() * job.lanes()),
        own_parcels_(parcels_) {
    if (job.plan.key_owners() > 1) {
      remote_.emplace(*wiring.shuffle, node_, inlet, job.plan.shard.count);
      for (std::size_t slot = 0; slot < parcels_.size(); ++slot)
        parcels_[slot] = remote_->parcel_for(slot / job.lanes());
      own_parcels_ = own_parcels_.subspan(job.plan.shard.index * job.lanes(), job.lanes());
    }
    edges_.fill(own_parcels_);
    sender_ = node_.stateful->make_sender(inlet, parcels_, context);
  }

  [[nodiscard]] std::size_t root() const { return root_; }
  Sender& sender() { return *sender_; }
  [[nodiscard]] std::size_t node() const { return node_index_; }

  void send(std::uint64_t epoch, const Progress& progress, Barrier barrier) {
    try {
      sender_->flush(barrier.id != 0 ? plus_infinity : progress.frontier.watermark);
    } catch (...) {
      fail_in(node_);
    }
    edges_.send(own_parcels_, progress, barrier);
    if (remote_) remote_->send(epoch, progress, barrier);
  }

  bool drain() { return edges_.drain(); }

 private:
  std::size_t root_;
  std::size_t node_index_;
  const Node& node_;
  OutEdges edges_;
  /// One for each lane of each shard, and those of them that are for this shard's.
  std::vector<Parcel*> parcels_;
  std::span<Parcel*> own_parcels_;
  std::optional<RemoteParcels> remote_;
  std::unique_ptr<Sender> sender_;
};

Downstream::Downstream(JobContext& job, Wiring& wiring, std::size_t lane, const std::vector<StreamId>& roots,
                       std::uint64_t epoch)
    : job_(job),
      wiring_(wiring),
      lane_(lane),
      epoch_(epoch),
      bad_records_(job, lane, [this](const Rows& rows) { write(job_.graph().output_of(OutputKind::rejected), rows); }),
      outputs_{job.graph().output_of(OutputKind::late), job.graph().output_of(OutputKind::rejected)} {
  for (Output& output : wiring.outputs) writers_.emplace_back(output, lane);
  for (std::size_t root = 0; root < roots.size(); ++root) {
    const Node& node = job.graph().nodes[roots[root].node];
    const bool is_derived = node.kind != NodeKind::input;
    const bool is_corrected = is_derived && node.stateful->corrects();
    heads_.push_back(&build_consumers(
        {root, is_derived, false, is_corrected ? &wiring.lateness[roots[root].node] : nullptr}, roots[root]));
    add_promise(root, job.graph().output_of(OutputKind::late), nullptr);
    add_promise(root, job.graph().output_of(OutputKind::rejected), nullptr);
  }
}

Downstream::~Downstream() = default;

template <class Kind, class... Arguments>
Step& Downstream::own(Arguments&&... arguments) {
  return *steps_.emplace_back(std::make_unique<Kind>(std::forward<Arguments>(arguments)...));
}

void Downstream::add_promise(std::size_t root, std::size_t output, const Lateness* lateness) {
  if (OutputWatermark* watermark = wiring_.outputs[output].watermark())
    promises_.push_back({root, lateness, &watermark->add_writer()});
}

void Downstream::raise_promises(std::size_t root, const Progress& progress) {
  const Time watermark = progress.frontier.watermark;
  for (const RootPromise& one : promises_) {
    if (one.root == root) one.promise->raise(one.lateness != nullptr ? one.lateness->horizon(watermark) : watermark);
  }
}

Step& Downstream::build_consumers(Path path, StreamId stream) {
  std::vector<FanOut::Consumer> consumers;
  const std::vector<Node>& nodes = job_.graph().nodes;
  for (std::size_t node = stream.node + 1; node < nodes.size(); ++node) {
    for (std::size_t inlet = 0; inlet < nodes[node].parents.size(); ++inlet) {
      const StreamId parent = nodes[node].parents[inlet];
      if (parent.node != stream.node || parent.outlet != stream.outlet) continue;
      consumers.push_back({&build_node(path, node, inlet), &nodes[node], &job_.metrics.nodes[node][lane_]});
    }
  }
  return own<FanOut>(job_.metrics.nodes[stream.node][lane_], bad_records_, std::move(consumers));
}

// What follows a merge is built once for each stream that enters it, so every sender has a single root and progress.
Step& Downstream::build_node(Path path, std::size_t node, std::size_t inlet) {
  const Node& spec = job_.graph().nodes[node];
  switch (spec.kind) {
    case NodeKind::step: {
      path.has_siblings = path.has_siblings || spec.step->multiplies();
      Step& next = build_consumers(path, {node, 0});
      return *steps_.emplace_back(spec.step->make(next));
    }
    case NodeKind::merge: {
      Step& next = build_consumers({path.root, path.is_derived, false, path.correction_span}, {node, 0});
      return numbered(path, own<Restamp<NoteInlet>>(next, NoteInlet{inlet}));
    }
    case NodeKind::stateful: {
      channels_.push_back(std::make_unique<Channel>(job_, wiring_, lane_, path.root, node, inlet, context(node)));
      Step& sender = numbered(path, channels_.back()->sender());
      const Time resumed_at = std::min(wiring_.resumed_at[node], latest_time);
      if (!path.is_derived || resumed_at == minus_infinity) return sender;
      return own<Restamp<NoteResumedWatermark>>(sender, NoteResumedWatermark{resumed_at});
    }
    case NodeKind::output:
      outputs_.push_back(spec.index);
      add_promise(path.root, spec.index, path.correction_span);
      return own<CallbackStep>([this, output = spec.index, is_derived = path.is_derived](const Batch& batch) {
        write(output, {static_cast<const std::byte*>(batch.values), batch.meta(), batch.size, is_derived});
      });
    case NodeKind::input:
      break;
  }
  throw UsageError("an input cannot follow another node");
}

Step& Downstream::numbered(Path path, Step& next) {
  return path.has_siblings ? own<Restamp<NumberSiblings>>(next, NumberSiblings{}) : next;
}

NodeContext& Downstream::context(std::size_t node) {
  const auto write_late = [this](const Rows& rows) { write(job_.graph().output_of(OutputKind::late), rows); };
  return contexts_.try_emplace(node, job_, wiring_, node, lane_, write_late).first->second;
}

OperatorCounts Downstream::counts() const {
  OperatorCounts counts{.rejected = bad_records_.rejected_by_functions()};
  for (const auto& [node, context] : contexts_) counts += context.counts();
  return counts;
}

bool Downstream::drained() {
  bool all = true;
  for (const auto& channel : channels_) all = channel->drain() && all;
  return all;
}

Uptime Downstream::refresh_meters() {
  Uptime next = Uptime::max();
  for (auto& [node, context] : contexts_) {
    std::size_t held = 0;
    for (const auto& channel : channels_) held += channel->node() == node ? channel->sender().entries() : 0;
    next = std::min(next, context.meter().refresh(held));
  }
  return next;
}

bool Downstream::ready() {
  return drained() && std::ranges::none_of(outputs_, [&](std::size_t output) { return writers_[output].full(epoch_); });
}

void Downstream::send(std::size_t root, const Progress& progress) {
  for (const auto& channel : channels_) {
    if (channel->root() == root) channel->send(epoch_, progress, {});
  }
  raise_promises(root, progress);
  refresh_meters();
}

void Downstream::send_barrier(std::span<const Progress> progress, Barrier barrier) {
  for (const auto& channel : channels_) channel->send(epoch_, progress[channel->root()], barrier);
  for (std::size_t root = 0; root < progress.size(); ++root) raise_promises(root, progress[root]);
  for (const RootPromise& one : promises_) one.promise->pass_barrier();
  assert_that(barrier.id == epoch_, "a task passes every barrier, in order");
  epoch_ = barrier.id + 1;
  refresh_meters();
}

void Downstream::begin_turn() {
  for (const std::size_t output : outputs_) writers_[output].begin_turn();
}

}  // namespace weir::detail
