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

JobServer::JobServer(const std::string& listen, const Monitor& monitor, const WarningLog& warnings,
                     std::span<const Asset> panel)
    : monitor_(monitor),
      warnings_(warnings),
      page_(page_with_panel(panel)),
      server_(listen, std::string(live_page_name), routes(), page_and_panel(page_, panel)) {}

Routes JobServer::routes() {
  return {{"/metrics", [this](const Query&) { return metrics(); }},
          {"/healthz", [this](const Query&) { return health(); }},
          {"/api/status", [this](const Query& query) { return status(query); }},
          {"/api/leave", [this](const Query& query) { return leave(query); }},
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
  return {std::move(body), plain_text,
          seen.state == Health::State::stuck || seen.state == Health::State::failed ? 503U : 200U};
}

Reply JobServer::status(const Query& query) {
  if (const std::uint64_t viewer = query.number("viewer", 0)) viewers_.note_visit(viewer);
  // These come first: if they say that the job has ended, the figures that follow are its last.
  const Observations seen = monitor_.observations();
  const JobRun& job = monitor_.job();
  return {live_status_json(job.graph(), job.status(), seen, warnings_.latest())};
}

Reply JobServer::leave(const Query& query) {
  viewers_.leave(query.number("viewer", 0));
  return {"{}"};
}

Reply JobServer::rows(const std::string& name) const {
  const JobRun& job = monitor_.job();
  const auto& outputs = job.graph().outputs;
  const auto output = std::ranges::find(outputs, name, &OutputSpec::name);
  if (output == outputs.end()) throw UsageError(fmt::format("the job has no output '{}'", name));
  return {live_rows_json(job.recent_rows(static_cast<std::size_t>(output - outputs.begin())))};
}

}  // namespace weir::detail
