#include "monitoring/metric_set.hpp"

#include <algorithm>

#include "weir/detail/schema.hpp"

namespace weir::detail {
namespace {

/// Prometheus drops a whole scrape for one label that is not UTF-8, and a file's name can be any bytes.
void make_utf8(std::string& text) {
  const auto beyond_ascii = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  if (std::ranges::none_of(text, beyond_ascii)) return;
  std::string checked;
  append_json_string(text, checked);
  if (checked.find("\uFFFD") != std::string::npos || checked.find("\\ufffd") != std::string::npos) {
    std::ranges::replace_if(text, beyond_ascii, '?');
  }
}

/// The serializer writes help as it is given.
std::string escaped_help(std::string_view help) {
  std::string text;
  for (const char letter : help) {
    if (letter == '\\') text += '\\';
    text += letter == '\n' ? ' ' : letter;
  }
  make_utf8(text);
  return text;
}

}  // namespace

void MetricSet::label(Labels labels) {
  labels_ = std::move(labels);
  for (auto& label : labels_) make_utf8(label.value);
}

bool MetricSet::has(std::string_view name) const {
  return std::ranges::find(families_, name, &prometheus::MetricFamily::name) != families_.end();
}

prometheus::ClientMetric& MetricSet::add(std::string_view name, std::string_view help, prometheus::MetricType type) {
  auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
  if (family == families_.end()) family = families_.insert(family, {std::string(name), escaped_help(help), type, {}});
  prometheus::ClientMetric& sample = family->metric.emplace_back();
  sample.label = labels_;
  return sample;
}

}  // namespace weir::detail
