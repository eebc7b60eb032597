#include "kafka/cluster/trimmer.hpp"

#include <fmt/format.h>

#include "weir/internal/sleep.hpp"

namespace weir::detail::kafka {

Trimmer::Trimmer(TopicSettings settings, Port port, std::int32_t partition)
    : settings_(std::move(settings)),
      port_(std::move(port)),
      partition_(partition),
      thread_([this](const std::stop_token& stop) {
        while (sleep_unless_stopped(stop, std::chrono::seconds{5})) trim_if_wanted();
        trim_if_wanted();
      }) {}

void Trimmer::trim_if_wanted() {
  const std::int64_t wanted = wanted_;
  if (wanted <= trimmed_) return;
  try {
    if (!topic_) topic_.emplace(settings_, port_).describe();
    topic_->delete_before(partition_, wanted);
    trimmed_ = wanted;
  } catch (const RetryLater&) {
    return;  // The shard's own commits tell of an outage.
  } catch (const std::exception& error) {
    if (std::exchange(has_warned_, true)) return;
    port_.warn(fmt::format("cannot delete old messages, so the topic will grow; the job needs the right Delete: {}",
                           error.what()));
  }
}

}  // namespace weir::detail::kafka
