#include "progress_bar.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "console.hpp"
#include "text.hpp"
#include "weir/internal/sleep.hpp"

namespace weir::cli {
namespace {

struct Reading {
  std::uint64_t records = 0;
  /// The share read of the input that is least far on; none if one has no known end.
  std::optional<double> share;
};

Reading take_reading(const detail::Status& status, const detail::Graph& graph) {
  Reading reading{.share = 1.0};
  for (std::size_t input = 0; input < status.inputs.size(); ++input) {
    double read = 0;
    double total = 0;
    bool has_end = !graph.inputs[input].source->traits().endless;
    for (const auto& partition : status.inputs[input].partitions) {
      reading.records += partition.records;
      read += static_cast<double>(partition.ended ? partition.total : partition.read);
      total += static_cast<double>(partition.total);
      has_end = has_end && (partition.total > 0 || partition.ended || partition.records == 0);
    }
    reading.share =
        reading.share && has_end && total > 0 ? std::optional(std::min(*reading.share, read / total)) : std::nullopt;
  }
  return reading;
}

std::string progress_line(const detail::Status& status, const detail::Graph& graph) {
  constexpr int bar_cells = 20;
  const auto [records, share] = take_reading(status, graph);
  std::string line;
  if (share) {
    const std::string filled(static_cast<std::size_t>(*share * bar_cells), '#');
    line = fmt::format("[{:-<{}}] {:3}%  ", filled, bar_cells, static_cast<int>(*share * 100));
  }
  const auto rate = static_cast<std::uint64_t>(static_cast<double>(records) / std::max(status.seconds, 0.001));
  line += fmt::format("{}  {}/s", counted(status.records_in, "record"), with_commas(rate));
  if (status.records_late > 0) line += fmt::format("  {} late", with_commas(status.records_late));
  if (status.records_rejected > 0) line += fmt::format("  {} rejected", with_commas(status.records_rejected));
  return line;
}

}  // namespace

std::jthread show_progress(const detail::JobRun& execution) {
  return std::jthread([&execution](const std::stop_token& done) {
    for (std::chrono::milliseconds pause{500}; detail::sleep_unless_stopped(done, pause);
         pause = std::chrono::milliseconds{200}) {
      standard_error().show_status(progress_line(execution.status(), execution.graph()));
    }
    standard_error().show_status("");
  });
}

}  // namespace weir::cli
