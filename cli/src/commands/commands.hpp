// The program's commands. `execute` runs on the main thread, and throws UsageError or Error to fail.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "demo/demo.hpp"
#include "explore/explore.hpp"
#include "weir/internal/plan.hpp"
#include "weir/run.hpp"

namespace weir::cli {

struct RunCommand {
  std::string job;
  RunOptions options;
  bool check = false;
  std::string summary_file;
};

struct BenchCommand {
  std::string job;
  /// It has no outputs and no checkpoint directory.
  RunOptions options;
  /// Empty for 1, 2, 4 and so on, up to every core.
  std::vector<unsigned> workers;
  unsigned runs = 3;
  /// The limit on each run, since a job's own source may never end.
  double seconds = 10;
};

struct JobsCommand {};

struct ExplainCommand {
  std::string job;
  detail::Settings params;
  bool graphviz = false;
};

/// The flags that name a cluster in place of a directory.
struct ClusterFlags {
  std::string address;
  std::string name;
  detail::Settings settings;
};

struct InspectCommand {
  ClusterFlags cluster;
  std::string directory;
  std::optional<std::string> key;
  /// How many keys to list for each operator.
  std::size_t largest = 0;
  /// Empty for all.
  std::string operator_name;
};

struct SavepointCommand {
  ClusterFlags cluster;
  /// The directory and the target, or for a cluster the target alone.
  std::vector<std::string> paths;
};

struct ExploreCommand {
  ExploreOptions options;
};

struct DemoCommand {
  DemoOptions options;
};

struct NewCommand {
  std::string directory;
};

void execute(const RunCommand& command);
void execute(const BenchCommand& command);
void execute(const JobsCommand& command);
void execute(const ExplainCommand& command);
void execute(const InspectCommand& command);
void execute(const SavepointCommand& command);
void execute(const ExploreCommand& command);
void execute(const DemoCommand& command);
void execute(const NewCommand& command);

}  // namespace weir::cli
