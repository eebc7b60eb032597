// All that the source and the sink ask of a cluster, but for the source's fetching. It is a seam: tests put behind it
// what the mock cluster lacks, such as fencing, look-up by time and added partitions.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/retry.hpp"
#include "kafka/settings.hpp"
#include "weir/detail/port.hpp"
#include "weir/error.hpp"

namespace weir::detail::kafka {

/// No call below waits much longer than this without progress. It then throws Outage, and may be made again.
inline constexpr std::chrono::milliseconds attempt_time{3000};

/// The producer cannot go on, and its transaction may or may not have been committed. The message is only the cause.
class ProducerLost : public Error {
 public:
  using Error::Error;
};

class NoSuchTopic : public Error {
 public:
  using Error::Error;
};

/// An offset for each partition.
using Offsets = std::map<std::int32_t, std::int64_t>;

struct TopicMetadata {
  /// Empty if the brokers do not tell.
  std::string cluster;
  std::int32_t partitions = 0;

  [[nodiscard]] bool may_be_in(const std::string& other_cluster) const {
    return cluster.empty() || other_cluster.empty() || cluster == other_cluster;
  }
};

/// Borrows its bytes.
struct Message {
  std::optional<std::string_view> key;
  std::string_view value;
  /// The header that says who wrote it, in which commit and in which place; empty if there is none.
  std::string_view mark;
};

inline constexpr const char* mark_header = "weir";

/// A transactional producer, for one thread at a time. Besides Outage and ProducerLost, it throws Error for
/// what no retry can mend.
class Producer {
 public:
  virtual ~Producer() = default;
  /// Once this returns, no earlier producer of the same identity can write, and its transaction has ended.
  virtual void fence() = 0;
  virtual void begin() = 0;
  virtual void send(const Message& message) = 0;
  /// Returns the offset after the last message of the transaction in each partition that it wrote to.
  virtual Offsets commit() = 0;
};

/// Reads the committed messages of some spans of offsets. For one thread at a time.
class Scan {
 public:
  virtual ~Scan() = default;
  /// Returns once all have been passed on. After Outage, it goes on from where it was.
  virtual void read(const std::function<void(const Message&)>& visit) = 0;
};

/// What a scan does on reaching a transaction that is still open, which hides all that follows it.
enum class AtOpenTransaction : std::uint8_t { stop, wait };

/// For one thread at a time. It outlives what it makes.
class Topic {
 public:
  /// For `offsets`, in place of a time.
  static constexpr std::int64_t earliest = -2;
  static constexpr std::int64_t latest = -1;

  virtual ~Topic() = default;
  /// Throws NoSuchTopic, or Error if access is denied.
  virtual TopicMetadata describe() = 0;
  /// The first offset at or after a time in epoch milliseconds, or `latest` where there is none. For a reader the
  /// end is the first open transaction; for a writer it is the end of the log.
  virtual Offsets offsets(const std::vector<std::int32_t>& partitions, std::int64_t time_ms) = 0;
  virtual void commit_to_group(const Offsets& offsets) = 0;
  virtual std::unique_ptr<Producer> make_producer(const std::string& transactional_id) = 0;
  /// Each partition of `from`, up to its offset in `to`.
  virtual std::unique_ptr<Scan> scan(const Offsets& from, const Offsets& to, AtOpenTransaction at_open) = 0;
};

enum class Role : std::uint8_t { reader, writer };

using Connect = std::function<std::unique_ptr<Topic>(const TopicSettings&, const Port&, Role)>;

/// The real one, through librdkafka. Does not wait for the brokers.
std::unique_ptr<Topic> connect_to_topic(const TopicSettings& settings, const Port& port, Role role);

}  // namespace weir::detail::kafka
