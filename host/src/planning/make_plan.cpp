#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "planning/address.hpp"
#include "planning/file_conflicts.hpp"
#include "planning/run_flags.hpp"
#include "weir/error.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/internal/launch.hpp"

namespace weir::detail {
namespace planning {
namespace {

using Addresses = std::map<std::string, std::vector<std::string>>;

template <class Spec>
std::vector<std::string> port_names(const std::vector<Spec>& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const auto& port : ports) names.push_back(port.name);
  return names;
}

/// `side` is "input" or "output".
Addresses group_addresses(const RunOptions::Pairs& bindings, const std::vector<std::string>& valid,
                          std::string_view side) {
  Addresses addresses;
  for (const auto& [name, where] : bindings) {
    if (std::ranges::find(valid, name) == valid.end()) {
      // An address given without `NAME=` is cut at its own first `=`, perhaps in the middle of its password.
      const bool is_address = name.find(':') != std::string::npos;
      throw UsageError(fmt::format("--{0}: {1}; the job's {0}s are {2}", side,
                                   is_address ? "expected NAME=WHERE" : fmt::format("there is no {} '{}'", side, name),
                                   fmt::join(valid, ", ")));
    }
    if (where.empty()) throw UsageError(fmt::format("--{} {}: nothing follows the '='", side, name));
    addresses[name].push_back(where);
  }
  return addresses;
}

/// Gives each of a plan's ports its source or sink.
class Binder {
 public:
  Binder(Plan& plan, const RunOptions& options)
      : plan_(plan),
        output_dir_(options.output_dir),
        inputs_(group_addresses(options.inputs, port_names(plan.graph.inputs), "input")),
        outputs_(group_addresses(options.outputs, port_names(plan.graph.outputs), "output")) {
    for (const auto& [target, value] : options.settings) add_setting(target, value);
  }

  void bind(bool first_output_to_stdout, const std::string& summary_file) {
    refuse_missing_inputs();
    auto& graph = plan_.graph;
    const bool to_stdout = first_output_to_stdout && output_dir_.empty() && has_own_outputs() &&
                           !graph.outputs.front().sink && !outputs_.contains(graph.outputs.front().name);
    if (to_stdout) outputs_[graph.outputs.front().name] = {standard_stream};
    for (auto& input : graph.inputs) bind_input(input);
    for (auto& output : graph.outputs) bind_output(output);
    if (!summary_file.empty()) conflicts_.write_afterwards("the summary", summary_file);
    for (const auto& [port, options] : options_) options.refuse_unknown();
  }

 private:
  /// `late` and `rejected` are always there.
  [[nodiscard]] bool has_own_outputs() const { return plan_.graph.outputs.size() > 2; }

  void add_setting(const std::string& target, const std::string& value) {
    auto ports = port_names(plan_.graph.inputs);
    std::ranges::copy(port_names(plan_.graph.outputs), std::back_inserter(ports));
    const auto port = std::ranges::find_if(ports, [&](const auto& name) { return target.starts_with(name + "."); });
    if (port == ports.end()) {
      throw UsageError(fmt::format("--set {}: expected PORT.OPTION=VALUE, where PORT is one of {}",
                                   hide_passwords(target), fmt::join(ports, ", ")));
    }
    settings_[*port].insert_or_assign(target.substr(port->size() + 1), value);
  }

  /// An input and an output of the same name share their options.
  PortOptions& options_of(const std::string& port) {
    return options_.try_emplace(port, port, settings_[port]).first->second;
  }

  void refuse_missing_inputs() const {
    std::vector<std::string> flags;
    for (const auto& input : plan_.graph.inputs) {
      if (!input.source && !inputs_.contains(input.name)) flags.push_back(fmt::format("--input {}=WHERE", input.name));
    }
    if (flags.empty()) return;
    throw UsageError(fmt::format("missing {}; the job's inputs are {}", fmt::join(flags, " "),
                                 fmt::join(port_names(plan_.graph.inputs), ", ")));
  }

  void bind_input(InputSpec& input) {
    auto& options = options_of(input.name);
    plan_.tuning.push_back(read_tuning(options));
    const auto bound = inputs_.find(input.name);
    if (bound == inputs_.end()) return;
    const auto& addresses = bound->second;
    for (const auto& address : addresses) {
      const auto kind = address_kind(address);
      if (kind != AddressKind::file && kind != AddressKind::kafka) {
        throw UsageError(
            fmt::format("--input {}: cannot read '{}'; an input is a file, a glob, a folder, - or "
                        "kafka://HOST:PORT/TOPIC",
                        input.name, hide_passwords(address)));
      }
      if (kind == AddressKind::kafka && addresses.size() > 1) {
        throw UsageError(fmt::format("--input {}: only files can be repeated; a topic must be alone", input.name));
      }
    }
    if (address_kind(addresses.front()) == AddressKind::kafka) {
      input.source = make_kafka_source(addresses.front(), options);
      return;
    }
    input.source = make_file_source(addresses, options);
    conflicts_.read("the input " + input.name, addresses, input.source->traits().live || !plan_.checkpoint_dir.empty());
  }

  void bind_output(OutputSpec& output) {
    auto& options = options_of(output.name);
    const std::string who = "the output " + output.name;
    if (const auto bound = outputs_.find(output.name); bound != outputs_.end()) {
      if (bound->second.size() > 1) throw UsageError(fmt::format("--output {} is given more than once", output.name));
      output.sink = make_sink(who, bound->second.front(), options);
    } else if (!output.sink && !output_dir_.empty() && output.name != "rejected") {
      const std::string path = std::filesystem::path(output_dir_) / (output.name + ".jsonl");
      conflicts_.write(who, path);
      output.sink = make_file_sink(path, options, *plan_.files, true);
    }
  }

  std::unique_ptr<Sink> make_sink(const std::string& who, const std::string& address, PortOptions& options) {
    switch (address_kind(address)) {
      case AddressKind::file:
        conflicts_.write(who, address);
        return make_file_sink(address, options, *plan_.files, lies_in_output_dir(address));
      case AddressKind::kafka:
        return make_kafka_sink(address, options);
      case AddressKind::sqlite:
        conflicts_.write_table(who, address);
        return make_sqlite_sink(address, options);
      case AddressKind::postgresql:
        conflicts_.write_table(who, address);
        return make_postgresql_sink(address, options);
      case AddressKind::unknown:
        break;
    }
    throw UsageError(
        fmt::format("--output {}: cannot write '{}'; an output is a file, -, kafka://HOST:PORT/TOPIC, "
                    "sqlite:FILE?table=T or postgresql://HOST/DATABASE?table=T",
                    options.port(), hide_passwords(address)));
  }

  /// So that `--output-dir out --output rejected=out/bad.jsonl` works before `out` exists.
  [[nodiscard]] bool lies_in_output_dir(const std::filesystem::path& file) const {
    return !output_dir_.empty() && (output_dir_ / file.filename()).lexically_normal() == file.lexically_normal();
  }

  Plan& plan_;
  std::string output_dir_;
  Addresses inputs_;
  Addresses outputs_;
  std::map<std::string, std::map<std::string, std::string>> settings_;
  std::map<std::string, PortOptions> options_;
  FileConflicts conflicts_;
};

}  // namespace
}  // namespace planning

Plan make_plan(Graph graph, const RunOptions& options, bool first_output_to_stdout, const std::string& summary_file) {
  Plan plan = planning::read_run_flags(options);
  plan.graph = std::move(graph);
  planning::Binder(plan, options).bind(first_output_to_stdout, summary_file);
  return plan;
}

}  // namespace weir::detail
