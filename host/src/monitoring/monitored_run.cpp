#include "monitoring/monitored_run.hpp"

#include <exception>
#include <utility>

#include "weir/error.hpp"

namespace weir {
namespace detail {

MonitoredRun::Attachment::Attachment(RunMonitor& target, const Monitor& monitor, std::string url) : run_(target.run_) {
  const std::scoped_lock lock(run_->mutex_);
  if (run_->monitor_ != nullptr) throw UsageError("a RunMonitor shows one run at a time; give each job its own");
  run_->custom_metrics_ = monitor.job().graph().metrics;
  run_->final_metrics_.clear();
  run_->url_ = std::move(url);
  run_->monitor_ = &monitor;
}

MonitoredRun::Attachment::~Attachment() {
  const std::scoped_lock lock(run_->mutex_);
  run_->url_.clear();
  try {
    run_->final_metrics_ = std::exchange(run_->monitor_, nullptr)->metrics().take();
  } catch (const std::exception&) {
    // The job may be failing for lack of memory, and that error matters more than its last figures.
  }
}

std::vector<prometheus::MetricFamily> MonitoredRun::Collect() const {
  const std::scoped_lock lock(mutex_);
  return monitor_ != nullptr ? monitor_->metrics().take() : final_metrics_;
}

std::optional<double> MonitoredRun::value(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& metric : custom_metrics_) {
    if (metric->name == name) return metric->value.load(std::memory_order_relaxed);
  }
  return std::nullopt;
}

std::string MonitoredRun::url() const {
  const std::scoped_lock lock(mutex_);
  return url_;
}

}  // namespace detail

RunMonitor::RunMonitor() : run_(std::make_shared<detail::MonitoredRun>()) {}

std::shared_ptr<prometheus::Collectable> RunMonitor::collectable() const { return run_; }
std::optional<double> RunMonitor::value(std::string_view name) const { return run_->value(name); }
std::string RunMonitor::url() const { return run_->url(); }

}  // namespace weir
