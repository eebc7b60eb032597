#include "web/job_server.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "monitoring/metrics.hpp"
#include "web/live_json.hpp"
#include "weir/detail/assert.hpp"
#include "weir/error.hpp"

namespace weir::detail {
namespace {

constexpr std::string_view live_page_name = "live.html";

std::string_view asset_named(std::span<const Asset> assets, std::string_view name) {
  const auto found = std::ranges::find(assets, name, &Asset::name);
  assert_that(found != assets.end(), "the live page and its panel are built into the program");
  return found->bytes;
}

std::string page_with_panel(std::span<const Asset> panel) {
  constexpr std::string_view marker = "<!-- panel -->";
  std::string page(asset_named(live_page_assets(), live_page_name));
  return page.replace(page.find(marker), marker.size(), panel.empty() ? "" : asset_named(panel, "panel.html"));
}

/// The server takes these before the live page's own files of the same name.
std::vector<Asset> page_and_panel(std::string_view page, std::span<const Asset> panel) {
  std::vector<Asset> assets(panel.begin(), panel.end());
  assets.push_back({live_page_name, page});
  return assets;
}

}  // namespace

JobServer::JobServer(const std::string& listen, const Monitor& monitor, std::span<const Asset> panel)
    : monitor_(monitor),
      page_(page_with_panel(panel)),
      server_(listen, std::string(live_page_name), routes(), page_and_panel(page_, panel)) {}

Routes JobServer::routes() const {
  return {{"/metrics", [this](const Query&) { return metrics(); }},
          {"/healthz", [this](const Query&) { return health(); }},
          {"/api/status", [this](const Query&) { return status(); }},
          {"/api/rows", [this](const Query& query) { return rows(query.required("output")); }}};
}

Reply JobServer::metrics() const {
  MetricSet set = monitor_.metrics();
  add_process_metrics(set);
  return {prometheus::TextSerializer().Serialize(set.take()), "text/plain; version=0.0.4; charset=utf-8"};
}

Reply JobServer::health() const {
  const Health seen = monitor_.health();
  std::string body = fmt::format("{}\n", seen.word());
  for (const std::string& line : seen.problems) body += line + '\n';
  for (const std::string& line : seen.notes) body += line + '\n';
  return {std::move(body), plain_text, seen.state == Health::State::stuck ? 503 : 200};
}

Reply JobServer::status() const {
  const Execution& execution = monitor_.execution();
  return {live_status_json(execution.graph(), execution.status(), monitor_.observations())};
}

Reply JobServer::rows(const std::string& name) const {
  const Execution& execution = monitor_.execution();
  const auto& outputs = execution.graph().outputs;
  const auto output = std::ranges::find(outputs, name, &OutputSpec::name);
  if (output == outputs.end()) throw UsageError(fmt::format("the job has no output '{}'", name));
  return {live_rows_json(*output, execution.recent_rows(static_cast<std::size_t>(output - outputs.begin())))};
}

}  // namespace weir::detail
