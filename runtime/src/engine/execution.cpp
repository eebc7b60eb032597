#include "weir/internal/execution.hpp"

#include <fmt/format.h>

#include "checkpoint/restore.hpp"
#include "engine/coordinator.hpp"
#include "engine/operator_task.hpp"
#include "engine/receiver_task.hpp"
#include "engine/source_task.hpp"
#include "engine/status.hpp"
#include "lookup/lookup_tables.hpp"
#include "weir/detail/job_log.hpp"

namespace weir::detail {

class Execution::Impl {
 public:
  explicit Impl(Plan plan)
      : plan_(with_defaults(std::move(plan))),
        job_(plan_),
        outputs_(make_outputs(plan_)),
        wiring_{outputs_,
                {plan_.graph.nodes.size(), plan_.lanes()},
                std::vector<ProgressBoard>(plan_.graph.nodes.size()),
                std::vector<std::atomic<bool>>(plan_.lanes())},
        control_(job_.control.add_blocking_loop()),
        scheduler_(job_),
        lookups_(job_),
        created_at_(job_.uptime()) {}

  ~Impl() {
    // A source's threads may signal its input and use its partitions until it is gone, and the partitions and
    // chunks may use the source.
    tasks_.clear();
    for (Input& input : scheduler_.inputs()) {
      for (const auto& partition : input.partitions()) partition->reader.reset();
    }
    for (InputSpec& input : plan_.graph.inputs) input.source.reset();
    for (OutputSpec& output : plan_.graph.outputs) output.sink.reset();
  }

  /// Returns whether there is anything left to do.
  bool prepare(bool check_only) {
    for (const std::string& warning : plan_.graph.warnings) plan_.warn(warning);
    if (plan_.checkpointed()) {
      beside_live_job_ = check_only && CheckpointStore::is_in_use(*plan_.files, plan_.checkpoint_dir);
      store_.emplace(plan_.cluster ? *plan_.cluster->files : *plan_.files, plan_.checkpoint_dir,
                     check_only ? CheckpointStore::Access::read_only : CheckpointStore::Access::exclusive);
    }
    const Uptime began = job_.uptime();
    restored_ = restore(job_, store_ ? &*store_ : nullptr);
    read_time_ = job_.uptime() - began;
    before_start_ = counts_of(restored_.saved);
    counts_restored_ = true;
    if (plan_.key_owners() > 1) join_shuffle();
    // The tables come first, so that no input's clock runs while they load. A finished job needs none.
    if (!restored_.saved.finished && !restored_.refusals.any()) lookups_.load(check_only);
    for (Input& input : scheduler_.inputs())
      try_port(input.spec.name, check_only, [&](bool only_look) { open_input(input, only_look); });
    const bool inputs_done = restored_.saved.finished && scheduler_.ended();
    if (restored_.saved.finished && !inputs_done && !restored_.refusals.any()) lookups_.load(check_only);
    const bool has_work =
        !inputs_done || std::ranges::any_of(outputs_, [&](const Output& output) { return is_owed(output); });
    for (Output& output : outputs_) {
      // One that has been closed for good is left alone, while the others get what they are owed.
      const bool closed = inputs_done && saved_output(output) != nullptr && !is_owed(output);
      if (output.sink() == nullptr || closed || !has_work) continue;
      try_port(output.name(), check_only, [&](bool only_look) {
        output.with_sink([&](Sink& sink) { sink.check(sink_start(output, only_look)); });
      });
      checked_outputs_.push_back(&output);
    }
    restored_.refusals.throw_if_any();
    return has_work;
  }

  ClusterStart settle_start() {
    restored_ = restore(job_, nullptr);
    restored_.refusals.throw_if_any();
    SavedJob positions;
    for (Input& input : scheduler_.inputs()) {
      open_input(input, false);
      positions.inputs.push_back(input.save());
    }
    return {restored_.saved.run_id, restored_.saved.savepoint, encode_header(positions)};
  }

  void start() {
    const bool has_work = prepare(false);
    if (has_work) {
      for (const Output* output : checked_outputs_) output->with_sink([](Sink& sink) { sink.open(); });
      make_tasks();
    } else {
      if (!plan_.cluster)
        plan_.warn(
            fmt::format("the job in '{}' has already finished, so there is nothing to do", plan_.checkpoint_dir));
      job_.metrics.checkpoints.current_at.set(job_.uptime());
      finished_ = true;
    }
    restored_ = {};
    started_ = true;
  }

  [[nodiscard]] std::span<TaskLoop* const> loops() const {
    return tasks_.empty() ? std::span<TaskLoop* const>{} : job_.control.loops();
  }

  void run() {
    make_parallel_executor(plan_.pin_workers)->run(loops());
    finish();
  }

  void finish() {
    ended_at_.set(job_.uptime());
    for (const auto& log : plan_.graph.logs) log->report_left_out();
    job_.control.failure().throw_if_any();
    if (coordinator_ != nullptr) finished_ = coordinator_->finished();
  }

  void request_stop() {
    job_.control.request_stop();
    control_.wake();
  }

  void request_checkpoint() {
    if (coordinator_ != nullptr) coordinator_->request_checkpoint();
    control_.wake();
  }

  [[nodiscard]] const Graph& graph() const { return plan_.graph; }
  [[nodiscard]] const Outputs& outputs() const { return outputs_; }

  [[nodiscard]] Status status() const {
    const bool started = started_;
    Status status = gather_status(job_, wiring_, scheduler_, started);
    status.lookups = lookups_.status();
    status.seconds = to_seconds(std::min(job_.uptime(), ended_at_.get()) - created_at_);
    if (!counts_restored_) return status;
    status.started = started;
    status.records_in += before_start_.records_in;
    status.records_late += before_start_.records_late;
    status.records_partly_late += before_start_.records_partly_late;
    status.records_rejected += before_start_.records_rejected;
    status.resumed = before_start_.resumed;
    status.finished = finished_;
    status.checkpoints.restore_seconds =
        status.resumed ? status.checkpoints.restore_seconds + to_seconds(read_time_) : 0;
    return status;
  }

 private:
  static Status counts_of(const SavedJob& saved) {
    Status counts;
    counts.resumed = saved.id != 0;
    counts.records_late = saved.records_late;
    counts.records_partly_late = saved.records_partly_late;
    counts.records_rejected = saved.rejected_by_functions;
    for (const SavedInput& input : saved.inputs) {
      for (const SavedPartition& partition : input.partitions) {
        counts.records_in += partition.records;
        counts.records_rejected += partition.rejected;
      }
    }
    return counts;
  }

  void join_shuffle() {
    wiring_.shuffle = &shuffle_.emplace(job_, restored_.saved.run_id, restored_.saved.shuffle, control_);
    for (Input& input : scheduler_.inputs()) input.share_with(shuffle_->other_shards());
  }

  /// Calls `attempt(only_look)`. In a job that resumes, a port's failure is one more reason among any others, and once
  /// there is a reason the remaining ports are only looked at.
  void try_port(const std::string& name, bool check_only, const std::function<void(bool)>& attempt) {
    Refusals& refusals = restored_.refusals;
    if (refusals.ports_at_fault.contains(name)) return;
    try {
      attempt(check_only || refusals.any());
    } catch (const UsageError& error) {
      if (!refusals.any()) throw;
      refusals.of_ports.emplace_back(error.what());
    } catch (const Error& error) {
      if (restored_.saved.id == 0 || job_.control.stop_requested()) throw;
      refusals.of_ports.emplace_back(error.what());
    }
  }

  void open_input(Input& input, bool check_only) {
    // Only a changed job has a partition behind an operator that it feeds.
    Time floor = shuffle_ ? shuffle_->announced_watermark(input.index) : minus_infinity;
    for (const std::size_t node : input.role.operators) floor = std::max(floor, restored_.lanes[node][0].watermark);
    try {
      input.open(find_named(restored_.saved.inputs, input.spec.name), floor, check_only);
      job_.metrics.raise_newest_record(input.progress().last_time);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("input '{}': {}", input.spec.name, error.what()));
    } catch (...) {
      fail_in(job_.graph().nodes[input.role.node]);
    }
  }

  [[nodiscard]] const SavedOutput* saved_output(const Output& output) const {
    return find_named(restored_.saved.outputs, output.name());
  }

  /// Whether the checkpoint holds rows for its sink, or says that it is yet to be closed.
  [[nodiscard]] bool is_owed(const Output& output) const {
    const SavedOutput* record = saved_output(output);
    return output.sink() != nullptr && record != nullptr && (!record->commits.empty() || record->close_owed);
  }

  SinkStart sink_start(Output& output, bool check_only) const {
    // A tap begins afresh at every start.
    const bool is_tap = output.spec().kind == OutputKind::tap;
    SinkStart start{job_.port(output.name(), output.spec().schema, check_only),
                    is_tap ? new_run_id() : restored_.saved.run_id, std::nullopt, output.only_span(),
                    restored_.from_savepoint && !is_tap};
    start.port.checkpointed = plan_.checkpointed(output.spec());
    start.port.beside_live_job = beside_live_job_;
    start.port.count_failure = [&output] { output.count_failure(); };
    start.port.kind = output.spec().kind;
    if (const SavedOutput* record = saved_output(output)) {
      const SavedCommit first = record->commits.empty() ? SavedCommit{} : record->commits.front();
      start.resume = {record->state, record->last_commit, first.id, first.bytes};
    }
    return start;
  }

  template <class Kind, class... Arguments>
  Kind& add_task(TaskLoop& loop, Arguments&&... arguments) {
    auto task = std::make_unique<Kind>(job_, std::forward<Arguments>(arguments)...);
    Kind& added = *task;
    loop.tasks.push_back(tasks_.emplace_back(std::move(task)).get());
    return added;
  }

  void make_tasks() {
    const std::vector<Node>& nodes = job_.graph().nodes;
    const std::uint64_t epoch = restored_.saved.id + 1;
    const auto stages = 1 + static_cast<std::size_t>(std::ranges::count(nodes, NodeKind::stateful, &Node::kind));
    BarrierReports& reports = reports_.emplace(stages * job_.lanes() + (shuffle_ ? 1 : 0), control_);
    for (std::size_t node = 0; node < nodes.size(); ++node)
      wiring_.resumed_at.push_back(restored_.lanes[node][0].watermark);
    wiring_.lateness = restored_.lateness;
    for (std::size_t lane = 0; lane < job_.lanes(); ++lane) {
      TaskLoop& worker = *job_.control.workers()[lane];
      add_task<SourceTask>(worker, wiring_, scheduler_, reports, lane, epoch);
      for (std::size_t node = 0; node < nodes.size(); ++node) {
        if (nodes[node].kind != NodeKind::stateful) continue;
        add_task<OperatorTask>(worker, wiring_, reports, node, lane, epoch, std::move(restored_.lanes[node][lane]));
      }
    }

    if (shuffle_) {
      TaskLoop& loop = job_.control.add_blocking_loop();
      add_task<ReceiverTask>(loop, wiring_, reports, loop, epoch,
                             [this] { std::ranges::for_each(scheduler_.inputs(), &Input::wake); });
    }
    lookups_.add_tasks(tasks_);
    scheduler_.notify_at_end(control_);
    std::vector<Committer*> checkpointed;
    std::vector<Committer*> from_memory;
    for (Output* output : checked_outputs_) {
      TaskLoop& loop = job_.control.add_blocking_loop();
      const bool is_checkpointed = plan_.checkpointed(output->spec());
      (is_checkpointed ? checkpointed : from_memory).push_back(&add_task<Committer>(loop, *output, loop, control_));
      output->buffers().connect(is_checkpointed ? control_ : loop, job_.control.workers());
    }
    auto writer = store_ ? std::make_unique<CheckpointWriter>(job_, checkpointed, *store_, std::move(restored_.saved),
                                                              wiring_.shuffle)
                         : nullptr;
    coordinator_ =
        &add_task<Coordinator>(control_, from_memory, scheduler_, reports, std::move(writer), wiring_.shuffle, epoch);
  }

  Plan plan_;
  JobContext job_;
  Outputs outputs_;
  Wiring wiring_;
  TaskLoop& control_;
  std::optional<Shuffle> shuffle_;
  Scheduler scheduler_;
  LookupTables lookups_;
  std::optional<CheckpointStore> store_;
  bool beside_live_job_ = false;
  Restored restored_;
  std::vector<Output*> checked_outputs_;
  std::optional<BarrierReports> reports_;
  std::vector<std::unique_ptr<Task>> tasks_;
  Coordinator* coordinator_ = nullptr;

  Uptime created_at_;
  Uptime read_time_{};
  Status before_start_;
  Metric<Uptime> ended_at_{Uptime::max()};
  /// A job that is stopped while it waits to open an input still has its earlier counts.
  std::atomic<bool> counts_restored_ = false;
  std::atomic<bool> started_ = false;
  std::atomic<bool> finished_ = false;
};

Execution::Execution(Plan plan) : impl_(std::make_unique<Impl>(std::move(plan))) {}
Execution::~Execution() = default;

void Execution::check() { impl_->prepare(true); }
ClusterStart Execution::settle_start() { return impl_->settle_start(); }
void Execution::start() { impl_->start(); }
void Execution::run() { impl_->run(); }
std::span<TaskLoop* const> Execution::loops() const { return impl_->loops(); }
void Execution::finish() { impl_->finish(); }
void Execution::request_stop() { impl_->request_stop(); }
void Execution::request_checkpoint() { impl_->request_checkpoint(); }
const Graph& Execution::graph() const { return impl_->graph(); }
Status Execution::status() const { return impl_->status(); }

LatestRows Execution::recent_rows(std::size_t output) const { return impl_->outputs().at(output).recent_rows(); }

}  // namespace weir::detail
