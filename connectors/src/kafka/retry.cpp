#include "kafka/retry.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "kafka/client.hpp"

namespace weir::detail::kafka {

Retry::Retry(Port port, TopicSettings settings) : port_(std::move(port)), settings_(std::move(settings)) {}

void Retry::pause_after(const std::string& cause) {
  if (port_.count_failure) port_.count_failure();
  if (port_.check_only) throw Error(about(settings_, "Kafka is not answering: " + cause));
  report(cause);

  pause_ = std::clamp(2 * pause_, std::chrono::milliseconds{20}, std::chrono::milliseconds{1000});
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, port_.stopping, pause_, [] { return false; });
  if (port_.stopping.stop_requested()) throw Error(about(settings_, "stopped while waiting for Kafka: " + cause));
}

void Retry::report(const std::string& cause) {
  if (warned_at_ && steady_now() - *warned_at_ < std::chrono::seconds{30}) return;
  warned_at_ = steady_now();
  warn_about(port_, settings_, "waiting for Kafka: " + cause);
}

void Retry::recovered() {
  if (warned_at_) warn_about(port_, settings_, "Kafka is answering again");
  warned_at_.reset();
  pause_ = {};
}

}  // namespace weir::detail::kafka
