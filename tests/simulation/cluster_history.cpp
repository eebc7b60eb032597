#include "simulation/cluster_history.hpp"

#include "shuffle/delivery.hpp"
#include "simulation/comparison.hpp"
#include "simulation/scenario.hpp"
#include "support/listed_table.hpp"
#include "weir/internal/checkpoint_store.hpp"
#include "weir/internal/savepoint.hpp"

namespace weir::simulation {
namespace {

class ClusterHistory {
 public:
  ClusterHistory(std::uint64_t seed, ClusterTally& tally, Sabotage sabotage)
      : dice_(seed),
        tally_(tally),
        sabotage_(sabotage),
        scenario_(make_scenario(dice_)),
        story_(scenario_.description) {}

  void run() try {
    Tables sound_tables;
    const detail::Status expected = run_on_one_machine(plan_of_job(), sound_tables, SIZE_MAX);
    std::optional<detail::Status> found;
    // Each but the last is stopped, and its savepoint begins the next.
    for (auto lives = dice_.pick({1, 1, 2, 3}); !found; --lives) {
      const std::size_t stop_at = lives > 1 ? dice_.below(dice_.pick<std::size_t>({300, 1500, 4000})) : SIZE_MAX;
      const bool is_alone = (lives > 1 || !savepoint_.empty()) && dice_.one_in(3);
      found = is_alone ? live_alone(stop_at) : live_as_cluster(stop_at);
    }
    for (const auto& [name, table] : sound_tables) {
      require_same_rows(name, tables_[name].rows, table.rows, std::ranges::count(scenario_.ordered_outputs, name) > 0);
      tally_.rows += static_cast<std::uint64_t>(std::ranges::count(table.rows, '\n'));
    }
    require_same_counts(*found, expected);
    tally_.late += expected.records_late;
  } catch (const std::exception& error) {
    throw std::logic_error(fmt::format("{}\n{}", error.what(), story_));
  }

 private:
  detail::Plan plan_of_job() {
    detail::Plan plan;
    plan.graph = detail::build_graph(scenario_.job, {});
    for (std::size_t input = 0; input < plan.graph.inputs.size(); ++input)
      plan.graph.inputs[input].source = std::make_shared<ScriptedSource>(scenario_.scripts[input], dice_.next());
    for (detail::LookupSpec& table : plan.graph.lookups) table.source = test::listed_table(scenario_.table);
    plan.workers = 1;
    plan.warn = [](const std::string&) {};
    plan.files = files_.get();
    plan.clock = &clock_;
    return plan;
  }

  detail::Plan plan_of_process() {
    detail::Plan plan = plan_of_job();
    plan.from = savepoint_;
    plan.workers = static_cast<unsigned>(dice_.between(1, 3));
    plan.checkpoint_every = Duration{dice_.pick({2'000, 10'000, 40'000})};
    plan.sizes = {.chunk_records = dice_.pick<std::size_t>({1, 3, 16}),
                  .queue_capacity = dice_.pick<std::size_t>({1, 2, 8}),
                  .records_ahead = dice_.pick<std::size_t>({4, 20, 1000}),
                  .work_quantum = dice_.pick<std::size_t>({1, 2, 0, 0}),
                  .outbox_bytes = dice_.pick<std::size_t>({1, 0}),
                  .message_bytes = dice_.pick<std::size_t>({100, 0})};
    if (dice_.one_in(2)) plan.sizes.longest_emitting = detail::Uptime{};
    return plan;
  }

  detail::Status run_on_one_machine(detail::Plan plan, Tables& tables, std::size_t stop_at) {
    for (detail::OutputSpec& output : plan.graph.outputs)
      output.sink = std::make_shared<ModelTableSink>(tables[output.name], true, [] {});
    detail::Execution execution(std::move(plan));
    execution.start();
    SeededExecutor executor(execution.loops(), clock_, dice_.next());
    for (std::size_t steps = 0; !executor.done(); ++steps) {
      if (steps == stop_at) execution.request_stop();
      executor.step();
    }
    execution.finish();
    return execution.status();
  }

  /// Each of these two returns the job's status if it has finished, and otherwise leaves a savepoint.
  std::optional<detail::Status> live_alone(std::size_t stop_at) {
    story_ += "\none machine";
    detail::Plan plan = plan_of_process();
    const std::string directory = plan.checkpoint_dir = "state of " + savepoint_;
    detail::Status status = run_on_one_machine(std::move(plan), tables_, stop_at == SIZE_MAX ? stop_at : stop_at / 4);
    if (status.finished) return status;
    detail::take_savepoint(*files_, directory, savepoint_ += "kept", [] { return false; });
    return std::nullopt;
  }

  std::optional<detail::Status> live_as_cluster(std::size_t stop_at) {
    using enum SimulatedCluster::Fault;
    const auto shards = dice_.pick<std::uint32_t>({1, 2, 2, 3, 3, 5});
    story_ += fmt::format("\n{} shards", shards);
    const detail::StateLog::Sizes log_sizes{dice_.pick<std::size_t>({300, 100'000}),
                                            dice_.pick<std::size_t>({1000, 100'000}),
                                            dice_.pick<std::size_t>({0, 100'000})};
    SimulatedCluster cluster(
        {shards, [this] { return plan_of_process(); }, log_sizes, sabotage_ != Sabotage::no_fencing}, tables_, clock_,
        dice_, tally_);
    if (sabotage_ == Sabotage::no_waiting_for_senders) say_that_every_sender_has_ended(cluster, shards);
    auto faults = dice_.between(0, 10);
    const auto steps_between_faults = dice_.pick<std::size_t>({30, 200, 600});
    for (std::size_t steps = 0; !cluster.is_done(); ++steps) {
      if (steps == stop_at) cluster.stop();
      if (dice_.one_in(steps_between_faults) && faults-- > 0) {
        const auto fault = dice_.pick({kill, kill, freeze, freeze, move, lost_answer, stale_fence});
        cluster.strike(static_cast<std::uint32_t>(dice_.below(shards)), fault);
      }
      cluster.step();
    }
    if (!cluster.is_finished()) {
      cluster.take_savepoint(*files_, savepoint_ += "kept");
      count_parcels_in_savepoint();
      return std::nullopt;
    }
    detail::Status total;
    for (std::uint32_t shard = 0; shard < shards; ++shard) {
      const detail::Status status = cluster.status(shard);
      total.records_in += status.records_in;
      total.records_late += status.records_late;
      total.records_partly_late += status.records_partly_late;
      total.records_rejected += status.records_rejected;
    }
    return total;
  }

  void count_parcels_in_savepoint() {
    const detail::CheckpointStore kept(*files_, savepoint_, detail::CheckpointStore::Access::read_savepoint);
    for (const auto& [name, chain] : kept.latest()->chains)
      tally_.parcels_in_savepoints += name.starts_with("parcels/") ? chain.size() : 0;
  }

  /// Each operator then goes by the progress of its own shard alone.
  void say_that_every_sender_has_ended(SimulatedCluster& cluster, std::uint32_t shards) {
    const detail::Graph graph = plan_of_job().graph;
    detail::Delivery ended{{}, {{}, std::vector<detail::InputProgress>(graph.inputs.size())}};
    for (const detail::Node& node : graph.nodes)
      ended.progress.operators[node.name].frontier.watermark = detail::plus_infinity;
    for (std::uint32_t sender = 0; sender < shards; ++sender) {
      const std::string message = messages_of(ended, cluster.start().run_id, sender, SIZE_MAX / 2).front();
      for (std::uint32_t shard = 0; shard < shards; ++shard) cluster.kafka().put_in_inbox(shard, message);
    }
  }

  Dice dice_;
  ClusterTally& tally_;
  Sabotage sabotage_;
  Scenario scenario_;
  std::string story_;
  SimulatedClock clock_;
  std::unique_ptr<detail::FileSystem> files_ = detail::make_memory_files();
  Tables tables_;
  /// The latest; empty before the first.
  std::string savepoint_;
};

}  // namespace

void run_cluster_history(std::uint64_t seed, ClusterTally& tally, Sabotage sabotage) {
  ClusterHistory(seed, tally, sabotage).run();
}

}  // namespace weir::simulation
