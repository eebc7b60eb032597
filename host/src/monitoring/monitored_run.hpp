// What a `weir::RunMonitor` holds: a view of the run under way, or what the last run left. Thread-safe.
#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "monitoring/monitor.hpp"
#include "weir/run.hpp"

namespace weir::detail {

class MonitoredRun final : public prometheus::Collectable {
 public:
  /// Shows a run for as long as it lives. Its end waits for a scrape that is under way, so `monitor` and its job need
  /// only outlive this object.
  class Attachment {
   public:
    /// Throws UsageError if `target` is showing another run.
    Attachment(RunMonitor& target, const Monitor& monitor, std::string url);
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment();

   private:
    std::shared_ptr<MonitoredRun> run_;
  };

  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override;
  [[nodiscard]] std::optional<double> value(std::string_view name) const;
  [[nodiscard]] std::string url() const;

 private:
  mutable std::mutex mutex_;
  /// Null between runs.
  const Monitor* monitor_ = nullptr;
  std::string url_;
  std::vector<std::shared_ptr<CustomMetric>> custom_metrics_;
  std::vector<prometheus::MetricFamily> final_metrics_;
};

}  // namespace weir::detail
