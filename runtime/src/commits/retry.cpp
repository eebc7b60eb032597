#include "weir/internal/retry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "weir/internal/sleep.hpp"

namespace weir::detail {

std::chrono::milliseconds retry_pause(unsigned failures, std::chrono::milliseconds retry_after) {
  constexpr std::chrono::milliseconds longest{1000};
  // A server's mistake must not silence an output for good.
  constexpr std::chrono::milliseconds longest_asked = std::chrono::hours{1};
  std::chrono::milliseconds pause{20};
  for (unsigned failure = 1; failure < failures && pause < longest; ++failure) pause *= 2;
  return std::max(std::min(pause, longest), std::min(retry_after, longest_asked));
}

Retry::Retry(Port port, std::string server, Locate locate)
    : port_(std::move(port)), server_(std::move(server)), locate_(std::move(locate)) {}

void Retry::pause_after(const RetryLater& outage) {
  const bool may_be_stale_connection = has_succeeded_ && failures_ == 0;
  if (!may_be_stale_connection) {
    if (port_.check_only) throw Error(locate_(fmt::format("{} is not answering: {}", server_, outage.what())));
    if (port_.stopping.stop_requested()) {
      throw StoppedWaiting(locate_(fmt::format("stopped while waiting for {}: {}", server_, outage.what())));
    }
  }
  if (port_.count_failure) port_.count_failure();
  report(outage.what());

  const auto asked = std::chrono::ceil<std::chrono::milliseconds>(outage.delay());
  sleep_unless_stopped(port_.stopping, retry_pause(++failures_, asked));
}

void Retry::report(const std::string& cause) {
  const auto now = std::chrono::steady_clock::now();
  if (warned_at_ && now - *warned_at_ < std::chrono::seconds{30}) return;
  warned_at_ = now;
  warn(fmt::format("waiting for {}: {}; retrying", server_, cause));
}

void Retry::succeeded() {
  if (warned_at_) warn(server_ + " is answering again");
  warned_at_.reset();
  failures_ = 0;
  has_succeeded_ = true;
}

/// The runtime puts the port's name before an error, but not before a warning.
void Retry::warn(const std::string& message) const {
  if (port_.warn) port_.warn(fmt::format("{}: {}", port_.name, locate_(message)));
}

}  // namespace weir::detail
