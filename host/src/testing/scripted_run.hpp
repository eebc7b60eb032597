// A job that one thread steps by hand, with its inputs, outputs, clock and checkpoints in memory.
#pragma once

#include <map>

#include "testing/scripted_source.hpp"
#include "testing/scripted_table.hpp"
#include "weir/internal/execution.hpp"
#include "weir/internal/inspect.hpp"
#include "weir/testing.hpp"

namespace weir::detail {

class ScriptedRun {
 public:
  ScriptedRun(JobDefinition job, testing::HarnessOptions options, unsigned workers);

  /// Each throws a UsageError that lists the valid names.
  [[nodiscard]] const InputSpec& input(const std::string& name) const;
  [[nodiscard]] const LookupSpec& lookup(const std::string& name) const;
  [[nodiscard]] const OutputSpec& output(const std::string& name) const;
  /// One partition's queue, or all the input's.
  std::span<ScriptedQueue> queues(const std::string& input_name, std::optional<std::size_t> partition);

  /// Steps the tasks until none has anything to do.
  void settle();
  /// Each row is a JSON object.
  void set_table(const std::string& name, std::vector<std::string> table_rows);
  void advance_clock(Duration elapsed);
  void restart(unsigned workers);
  void finish();
  /// Takes a checkpoint, and reads from it all the operator's keys or just one.
  std::vector<KeyReport> saved_keys(const std::string& operator_name, const std::optional<std::string>& key);

  using RowsByKey = std::map<std::string, std::vector<std::string>>;
  /// Each key's rows in the order written. Empty for an output that has no key.
  [[nodiscard]] RowsByKey rows_by_key(const std::string& output) const;

  /// By output, as JSON.
  std::map<std::string, std::vector<std::string>> rows;
  std::map<std::string, std::vector<Message>> messages;
  std::vector<testing::LateRecord> late;

 private:
  struct ManualClock final : Clock {
    [[nodiscard]] Time now() const override { return wall; }
    [[nodiscard]] Uptime uptime() const override { return elapsed; }

    Time wall;
    Uptime elapsed{};
  };

  void start(unsigned workers);
  bool step_all();

  JobDefinition job_;
  testing::HarnessOptions options_;
  ManualClock clock_;
  /// By output: the key of each of its rows.
  std::map<std::string, std::vector<std::string>> keys_;
  std::unique_ptr<FileSystem> files_ = make_memory_files();
  std::map<std::string, std::vector<ScriptedQueue>> queues_;
  std::map<std::string, std::shared_ptr<ScriptedTable>> tables_;
  std::vector<std::function<void()>> wakes_;
  std::unique_ptr<Execution> execution_;
  std::vector<Task*> tasks_;
};

}  // namespace weir::detail
