#include <fmt/format.h>
#include <prometheus/collectable.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "monitoring/metrics.hpp"
#include "monitoring/monitor.hpp"
#include "web/live_json.hpp"
#include "weir/error.hpp"
#include "weir/internal/http_server.hpp"
#include "weir/internal/job_server.hpp"

namespace weir::detail {

class JobServer::Impl final : prometheus::Collectable {
 public:
  Impl(const std::string& listen, const Execution& execution, Options options)
      : execution_(execution), options_(options), monitor_(execution), server_(listen, "live.html", routes()) {}

  [[nodiscard]] std::string url() const { return server_.url(); }

 private:
  Routes routes() {
    return {{"/metrics", [this](const Query&) { return metrics(); }},
            {"/healthz", [this](const Query&) { return health(); }},
            {"/api/status", [this](const Query&) { return status(); }},
            {"/api/rows", [this](const Query& query) { return rows(query.required("output")); }}};
  }

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    MetricSet metrics;
    add_job_metrics(execution_.graph(), execution_.status(), monitor_.health(), system_clock().now(), metrics);
    add_process_metrics(metrics);
    return metrics.take();
  }

  [[nodiscard]] Reply metrics() const {
    return {prometheus::TextSerializer().Serialize(Collect()), "text/plain; version=0.0.4; charset=utf-8"};
  }

  [[nodiscard]] Reply health() const {
    const Health health = monitor_.health();
    std::string body = fmt::format("{}\n", health.word());
    for (const std::string& line : health.problems) body += line + '\n';
    for (const std::string& line : health.notes) body += line + '\n';
    return {std::move(body), plain_text, health.state == Health::State::stuck ? 503 : 200};
  }

  [[nodiscard]] Reply status() const {
    return {
        live_status_json(execution_.graph(), execution_.status(), monitor_.observations(), options_.gatepass_screen)};
  }

  [[nodiscard]] Reply rows(const std::string& name) const {
    const auto& outputs = execution_.graph().outputs;
    const auto output = std::ranges::find(outputs, name, &OutputSpec::name);
    if (output == outputs.end()) throw UsageError(fmt::format("the job has no output '{}'", name));
    return {live_rows_json(*output, execution_.recent_rows(static_cast<std::size_t>(output - outputs.begin())))};
  }

  const Execution& execution_;
  Options options_;
  Monitor monitor_;
  /// Last, so that its threads end before anything that they use.
  HttpServer server_;
};

JobServer::JobServer(const std::string& listen, const Execution& execution, Options options)
    : impl_(std::make_unique<Impl>(listen, execution, options)) {}

JobServer::~JobServer() = default;

std::string JobServer::url() const { return impl_->url(); }

}  // namespace weir::detail
