#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands/commands.hpp"
#include "console.hpp"
#include "text.hpp"
#include "weir/error.hpp"
#include "weir/internal/inspect.hpp"

namespace weir::cli {
namespace {

std::string watermark_text(Time watermark) {
  if (detail::is_finite(watermark)) return "watermark " + format_time(watermark);
  return watermark >= detail::plus_infinity ? "ended" : "no watermark yet";
}

std::string overview(const detail::CheckpointReport& report, const std::string& place) {
  const Table facts{{"job", report.job},
                    {"checkpoint", fmt::to_string(report.id)},
                    {"taken at", format_time(report.taken_at)},
                    {"workers", fmt::to_string(report.workers)},
                    {"finished", report.finished ? "yes" : "no"},
                    {"on disk", readable_bytes(report.bytes_on_disk)}};
  Table inputs;
  for (const auto& input : report.inputs) {
    if (input.partitions.empty()) inputs.push_back({input.name, "no partitions"});
    for (const auto& partition : input.partitions) {
      inputs.push_back(
          {input.name, partition.name, counted(partition.records, "record"), watermark_text(partition.watermark)});
    }
  }
  Table operators;
  for (const auto& saved : report.operators) {
    operators.push_back({saved.name, counted(saved.keys, "key"), readable_bytes(saved.bytes),
                         watermark_text(saved.watermark), listed(saved.settings)});
  }
  Table outputs;
  for (const auto& output : report.outputs) {
    outputs.push_back({output.name, counted(output.rows_committed, "row") + " committed",
                       with_commas(output.rows_pending) + " in this checkpoint"});
  }
  return fmt::format("{} holds a sound {}\n{}{}{}{}", place, report.is_savepoint ? "savepoint" : "checkpoint",
                     aligned(facts), section("Inputs", inputs), section("Operators", operators),
                     section("Outputs", outputs));
}

/// One line of JSON for each operator that holds anything for the key.
void show_key(const InspectCommand& command, const std::vector<std::string>& operators) {
  bool found = false;
  for (const std::string& name : operators) {
    detail::inspect_keys(
        detail::system_files(), command.directory, name, command.key, [&](const detail::KeyReport& key) {
          std::string line = fmt::format(R"({{"operator":"{}","key":)", name);
          detail::append_json_string(key.key, line);
          standard_output().say(fmt::format(R"({},"bytes":{},"holds":{}}})", line, key.bytes, key.json));
          found = true;
        });
  }
  if (!found) standard_error().say(fmt::format("nothing is held for the key '{}'", *command.key));
}

void show_largest_keys(const InspectCommand& command, const std::vector<std::string>& operators) {
  for (const std::string& name : operators) {
    std::set<std::pair<std::int64_t, std::string>> largest_first;
    detail::inspect_keys(detail::system_files(), command.directory, name, std::nullopt, [&](detail::KeyReport key) {
      largest_first.emplace(-static_cast<std::int64_t>(key.bytes), std::move(key.key));
      if (largest_first.size() > command.largest) largest_first.erase(std::prev(largest_first.end()));
    });
    Table keys;
    for (const auto& [bytes, key] : largest_first)
      keys.push_back({readable_bytes(static_cast<std::uint64_t>(-bytes)), key});
    standard_output().say(keys.empty() ? name + " holds no key"
                                       : fmt::format("The largest keys of {}\n{}", name, aligned(keys)));
  }
}

}  // namespace

void execute(const InspectCommand& command) {
  const bool looks_at_keys = command.key || command.largest > 0;
  if (command.key && command.largest > 0) throw UsageError("give --key or --largest, but not both");
  if (!command.operator_name.empty() && !looks_at_keys) throw UsageError("--operator needs --key or --largest");
  const auto report = detail::inspect_checkpoint(detail::system_files(), command.directory);
  if (!looks_at_keys) return standard_output().say(overview(report, command.directory));

  std::vector<std::string> operators(report.operators.size());
  std::ranges::transform(report.operators, operators.begin(), &detail::CheckpointReport::Operator::name);
  if (!command.operator_name.empty()) operators = {command.operator_name};
  command.key ? show_key(command, operators) : show_largest_keys(command, operators);
}

}  // namespace weir::cli
