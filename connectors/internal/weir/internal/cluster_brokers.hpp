// All that a cluster asks of Kafka. The simulator has a model of `ShardLog`.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "weir/internal/cluster_shard.hpp"
#include "weir/internal/port_options.hpp"

namespace weir::detail {

/// This owner can commit nothing more, and does not know whether its last transaction was committed. The shard may
/// still be its process's, which then starts it again.
class ShardLost : public Error {
 public:
  using Error::Error;
};

/// One shard's partitions of the state topic and of the shuffle topic. Calls wait out an outage, unless they say
/// otherwise. The inbox is for one thread at a time, and the rest for one other.
class ShardLog {
 public:
  using Visit = std::function<void(std::int64_t offset, std::string_view message)>;
  struct Transaction {
    std::vector<std::string> state;
    /// (shard, message)
    std::vector<std::pair<std::uint32_t, std::string>> for_inboxes;
  };

  virtual ~ShardLog() = default;
  /// For messages.
  [[nodiscard]] virtual std::string name() const = 0;

  /// Once this returns, no earlier owner can commit, and its transaction has ended.
  virtual void fence() = 0;
  /// All or nothing, and only while the group has this process as the owner. Returns the offset after the last message
  /// of state, if there is one. Throws ShardLost.
  virtual std::int64_t commit(const Transaction& transaction) = 0;

  /// All the committed messages that are left, in order. It may begin again from a later first message. Returns the
  /// offset that the partition begins at.
  virtual std::int64_t read_state(const Visit& visit) = 0;
  /// To its present end.
  virtual void read_inbox(std::optional<std::int64_t> from, const Visit& visit) = 0;
  /// These two never wait, and may take effect much later.
  virtual void trim_state(std::int64_t before) = 0;
  virtual void trim_inbox(std::int64_t before) = 0;

  /// As those of `ShardLink`.
  virtual void listen(std::optional<std::int64_t> from, std::function<void()> wake) = 0;
  virtual std::optional<ShardMessage> receive() = 0;
  virtual void stop_listening() = 0;
};

/// The topics and the group of one job. For one thread. It outlives its logs.
class ClusterBrokers {
 public:
  struct Assignee {
    std::function<void(std::uint32_t shard)> take;
    /// The shards go to another process once it returns. Those that are `lost` may have gone already.
    std::function<void(const std::vector<std::uint32_t>& shards, bool lost)> give_up;
  };
  using VisitNotice = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~ClusterBrokers() = default;
  /// The job's topic, for messages.
  [[nodiscard]] virtual std::string name() const = 0;

  /// The job's topic holds notices, and keeps the last of each key. Returns false if it is missing and not to be made.
  virtual bool open_notices(bool make) = 0;
  /// With `wait`, it returns once the notice is in the topic. Otherwise the notice may be lost.
  virtual void post(const std::string& key, const std::string& value, bool wait) = 0;
  /// Those since the last call, in order. With `wait`, all that the topic holds now; otherwise those at hand.
  virtual void read_notices(const VisitNotice& visit, bool wait) = 0;

  /// Makes the other two topics where they are missing, and refuses one that could lose messages.
  virtual void make_shard_topics(std::uint32_t shards) = 0;
  virtual void join(Assignee assignee) = 0;
  /// Waits for at most that long, and calls the assignee.
  virtual void poll(std::chrono::milliseconds time) = 0;
  /// Gives up every shard, so that others can take them at once.
  virtual void leave() = 0;
  /// How many processes are in the group, those that have died in the last seconds included.
  virtual std::size_t members() = 0;

  /// It can commit for as long as the present assignment of the shard lasts. Its waits end when `stop` is requested.
  virtual std::unique_ptr<ShardLog> open_log(std::uint32_t shard, std::stop_token stop) = 0;
};

/// `address` is `kafka://HOST:PORT[,HOST:PORT]`. `port` gives the job's name, its warnings and its stop. Opens nothing.
std::unique_ptr<ClusterBrokers> make_kafka_cluster(const std::string& address, PortOptions& options, Port port);

}  // namespace weir::detail
