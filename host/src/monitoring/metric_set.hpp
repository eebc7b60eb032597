// Gathers samples into Prometheus's families. Used by one thread, for one scrape.
#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <string_view>
#include <vector>

namespace weir::detail {

class MetricSet {
 public:
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  /// The labels of the samples that follow.
  void label(Labels labels);

  template <class Number>
  void counter(std::string_view name, std::string_view help, Number value) {
    add(name, help, prometheus::MetricType::Counter).counter.value = static_cast<double>(value);
  }
  template <class Number>
  void gauge(std::string_view name, std::string_view help, Number value) {
    add(name, help, prometheus::MetricType::Gauge).gauge.value = static_cast<double>(value);
  }
  void histogram(std::string_view name, std::string_view help, prometheus::ClientMetric::Histogram value) {
    add(name, help, prometheus::MetricType::Histogram).histogram = std::move(value);
  }

  [[nodiscard]] bool has(std::string_view name) const;
  std::vector<prometheus::MetricFamily> take() { return std::move(families_); }

 private:
  prometheus::ClientMetric& add(std::string_view name, std::string_view help, prometheus::MetricType type);

  Labels labels_;
  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace weir::detail
