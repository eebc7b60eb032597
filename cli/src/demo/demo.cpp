#include "demo/demo.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "console.hpp"
#include "console_run.hpp"
#include "demo/count_sink.hpp"
#include "demo/paced_source.hpp"
#include "plugin_loader.hpp"
#include "text.hpp"
#include "weir/error.hpp"
#include "weir/internal/launch.hpp"

namespace weir::cli {
namespace {

constexpr std::string_view demo_job = "gatepass";

/// `19:04:05`
std::string time_of_day(Time time) { return format_time(time).substr(11, 8); }

/// Shows the live count, no faster than it can be read. Used by one thread at a time.
class TicketCounter {
 public:
  explicit TicketCounter(Time closing) : closing_(closing) {}

  void show(Time window_end, std::uint64_t tickets) {
    // Windows that reach past the end of the night are only partly filled.
    if (window_end > closing_) return;
    busiest_ = std::max(busiest_, tickets);
    auto& screen = standard_output();
    const auto now = std::chrono::steady_clock::now();
    if (tickets == shown_ || now - shown_at_ < std::chrono::milliseconds{screen.is_terminal() ? 50 : 250}) return;
    shown_ = tickets;
    shown_at_ = now;
    const auto line = fmt::format("{}  {:>5} tickets in the last minute", time_of_day(window_end), tickets);
    if (screen.is_terminal()) {
      screen.show_status(line);
    } else {
      screen.say(line);
    }
  }

  [[nodiscard]] std::uint64_t busiest() const { return busiest_; }

 private:
  Time closing_;
  std::uint64_t busiest_ = 0;
  std::optional<std::uint64_t> shown_;
  std::chrono::steady_clock::time_point shown_at_;
};

void show_alert(Time window_end, std::uint64_t failed) {
  standard_output().say(
      fmt::format("{}  ALERT: {} failed payments in five minutes", time_of_day(window_end), with_commas(failed)));
}

template <class Port>
auto& port_named(Port& ports, std::string_view name) {
  const auto found = std::ranges::find(ports, name, &Port::value_type::name);
  if (found == ports.end()) throw Error(fmt::format("the gatepass job has no output '{}'", name));
  return *found;
}

std::string demo_summary(const detail::Status& status, const TicketCounter& counter) {
  const auto rows = [&](std::string_view output) { return with_commas(port_named(status.outputs, output).rows); };
  std::uint64_t corrections = 0;
  for (const auto& node : status.nodes) corrections += node.corrections;
  const Table figures{{with_commas(status.records_in), "clicks, holds, payments and sales"},
                      {with_commas(counter.busiest()), "tickets in the busiest minute"},
                      {rows("paid_holds"), "holds paid within ten minutes"},
                      {rows("expired_holds"), "holds expired unpaid"},
                      {rows("big_sales"), "sales above 5,000 rupees"},
                      {rows("sessions"), "browsing sessions"},
                      {rows("payment_alerts"), "payment alerts"},
                      {with_commas(corrections), "corrections for sales from slow phones"},
                      {with_commas(status.records_late), "times that a record was too late for an operator"},
                      {with_commas(status.records_partly_late), "times that one missed some of its sliding windows"}};
  return fmt::format(
      "\n{} after {:.1f} s:\n{}\nFor the live page, run weir demo --listen 8080. For a job of your own, "
      "weir new DIR.",
      status.finished ? "The night is over" : "Stopped", status.seconds, aligned(figures));
}

}  // namespace

std::span<const detail::Asset> demo_panel_for(std::string_view job) {
  return job == demo_job ? operations_screen_assets() : std::span<const detail::Asset>{};
}

void play_demo(const DemoOptions& demo, const std::stop_token& stop) {
  auto graph = detail::build_graph(load_job(std::string(demo_job)), {});
  auto events = generate_events(demo.seed);
  // The hour just gone: on a fast clock, any later start would run into the future.
  const Time closing = std::chrono::floor<std::chrono::hours>(std::chrono::system_clock::now());
  const DemoClock clock{.opening = closing - demo_length,
                        .started = std::chrono::steady_clock::now(),
                        .speed = std::chrono::duration<double>(demo_length).count() / demo.seconds};
  RunOptions options;
  for (auto& input : graph.inputs) {
    input.source = make_paced_source(std::move(events[input.name]), clock);
    // An idle input moves on with the wall clock, which is not the night's.
    options.settings.emplace_back(input.name + ".idle", "off");
  }
  TicketCounter counter(closing);
  port_named(graph.outputs, "last_minute").sink =
      make_count_sink("tickets", [&counter](Time end, std::uint64_t tickets) { counter.show(end, tickets); });
  port_named(graph.outputs, "payment_alerts").sink = make_count_sink("failed", show_alert);

  standard_error().say(
      fmt::format("Gatepass puts its shows on sale: one generated hour, played in {} s.", demo.seconds));
  const auto status = run_on_console(detail::make_plan(std::move(graph), options, false),
                                     {.stop = stop, .listen = demo.listen, .panel = operations_screen_assets()});
  standard_output().show_status("");
  standard_error().say(demo_summary(status, counter));
}

}  // namespace weir::cli
