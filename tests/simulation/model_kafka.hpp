// Kafka's transactions, fencing and group leases, as far as a cluster's shards rely on them. For one thread.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "weir/internal/cluster_brokers.hpp"

namespace weir::simulation {

class ModelKafka {
 public:
  /// The moments at which a transaction's producer can be held up or cut off.
  enum class Moment : std::uint8_t { after_a_message, before_commit, after_commit };
  /// It may step other processes, and may throw ShardLost.
  using Interruption = std::function<void(Moment)>;

  explicit ModelKafka(std::uint32_t shards) : shards_(shards) {}

  /// Takes the shard from any process that has it, and returns the new lease.
  std::uint64_t assign(std::uint32_t shard) { return ++shards_[shard].lease; }
  /// It must not outlive this.
  std::unique_ptr<detail::ShardLog> open_log(std::uint32_t shard, std::uint64_t lease, Interruption interrupt);
  /// Outside any transaction.
  void put_in_inbox(std::uint32_t shard, std::string message);

  /// For each shard its state and then its inbox: the first offset, and each message, or none if it is not committed.
  using Contents = std::vector<std::pair<std::int64_t, std::vector<std::optional<std::string>>>>;
  [[nodiscard]] Contents contents() const;
  /// Before any log is opened.
  void fill(const Contents& contents);

  /// What the two topics hold now.
  [[nodiscard]] std::size_t stored_bytes() const;
  /// Whether two senders' transactions have been mixed in an inbox.
  [[nodiscard]] bool has_interleaved() const { return has_interleaved_; }

  /// Without it, a former owner can go on committing.
  bool fences = true;

 private:
  class Log;
  enum class Outcome : std::uint8_t { open, committed, aborted };
  /// Of one transaction, and shared by its messages.
  using Fate = std::shared_ptr<Outcome>;

  struct Partition {
    struct Message {
      std::string bytes;
      Fate transaction;
    };

    [[nodiscard]] std::int64_t end() const { return first + std::ssize(messages); }
    /// Moves `offset` past it. An open transaction hides all that follows it.
    std::optional<detail::ShardMessage> next_committed(std::int64_t& offset) const;
    void trim(std::int64_t before);

    std::int64_t first = 0;
    std::deque<Message> messages;
  };

  struct Shard {
    Partition state;
    Partition inbox;
    std::uint64_t lease = 0;
    std::uint64_t producer_epoch = 0;
    /// Those of its transactional id that have not ended.
    std::vector<Fate> open;
  };

  void end(const Fate& transaction, Outcome outcome);

  std::vector<Shard> shards_;
  std::vector<const std::function<void()>*> listeners_;
  bool has_interleaved_ = false;
};

}  // namespace weir::simulation
