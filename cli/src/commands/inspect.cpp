#include <fmt/format.h>

#include "commands/commands.hpp"
#include "console.hpp"
#include "text.hpp"
#include "weir/internal/inspect.hpp"

namespace weir::cli {
namespace {

std::string watermark_text(Time watermark) {
  if (detail::is_finite(watermark)) return "watermark " + format_time(watermark);
  return watermark >= detail::plus_infinity ? "ended" : "no watermark yet";
}

}  // namespace

void execute(const InspectCommand& command) {
  const auto report = detail::inspect_checkpoint(detail::system_files(), command.directory);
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
  standard_output().say(fmt::format("{} holds a sound checkpoint\n{}{}{}{}", command.directory, aligned(facts),
                                    section("Inputs", inputs), section("Operators", operators),
                                    section("Outputs", outputs)));
}

}  // namespace weir::cli
