#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "commands/commands.hpp"
#include "console.hpp"
#include "plugin_loader.hpp"
#include "summary.hpp"
#include "supervise.hpp"
#include "weir/internal/job_server.hpp"
#include "weir/internal/launch.hpp"

namespace weir::cli {
namespace {

/// Rows, or lines being typed, would be garbled by a bar on the same terminal.
bool terminal_is_free(const RunOptions& options, const detail::Graph& graph) {
  const auto has_standard_stream = [](const RunOptions::Pairs& bindings) {
    return std::ranges::any_of(bindings, [](const auto& binding) { return binding.second == "-"; });
  };
  const auto& first = graph.outputs.front();
  const bool first_is_bound =
      first.sink || !options.output_dir.empty() ||
      std::ranges::count(options.outputs, first.name, &RunOptions::Pairs::value_type::first) > 0;
  const bool prints_rows = standard_output().is_terminal() && (has_standard_stream(options.outputs) || !first_is_bound);
  const bool reads_keys = has_standard_stream(options.inputs) && Console(stdin).is_terminal();
  return standard_error().is_terminal() && !prints_rows && !reads_keys;
}

/// The run makes the folders of `--output-dir` and `--checkpoint-dir`.
bool run_makes_folder_of(const std::string& file, const RunOptions& options) {
  const auto folder = std::filesystem::absolute(file).lexically_normal().remove_filename().string();
  return std::ranges::any_of(std::array{options.output_dir, options.checkpoint_dir}, [&](const auto& made) {
    return !made.empty() && (std::filesystem::absolute(made) / "").lexically_normal().string().starts_with(folder) &&
           !std::filesystem::exists(folder);
  });
}

}  // namespace

void execute(const RunCommand& command) {
  if (!command.listen.empty()) detail::check_listen_address(command.listen);
  auto graph = detail::build_graph(load_job(command.job), command.options.params);
  const bool progress_bar = terminal_is_free(command.options, graph);
  auto plan = detail::make_plan(std::move(graph), command.options, true, command.summary_file);
  if (!command.summary_file.empty() && !run_makes_folder_of(command.summary_file, command.options)) {
    check_summary_file(command.summary_file);
  }

  if (command.check) {
    plan.warn = show_warning;
    detail::Execution execution(std::move(plan));
    execution.check();
    standard_error().say(fmt::format("{} is ready to start; nothing was changed", execution.status().job));
    return;
  }

  const auto status =
      supervise(std::move(plan),
                {.listen = command.listen, .gatepass_screen = command.job == "gatepass", .progress_bar = progress_bar});
  standard_error().say(closing_summary(status));
  if (!command.summary_file.empty()) write_summary_file(command.summary_file, status);
}

}  // namespace weir::cli
