#include "kafka/cluster/shard_log.hpp"

#include <fmt/format.h>

#include "kafka/cluster/follower.hpp"
#include "kafka/cluster/trimmer.hpp"
#include "kafka/producer.hpp"
#include "kafka/scan.hpp"

namespace weir::detail::kafka {
namespace {

class KafkaShardLog final : public ShardLog {
 public:
  KafkaShardLog(ClusterNames names, Port port, std::uint32_t shard, std::shared_ptr<const Lease> lease)
      : names_(std::move(names)),
        port_(std::move(port)),
        partition_(static_cast<std::int32_t>(shard)),
        lease_(std::move(lease)),
        retry_(make_retry(port_, names_.state())),
        state_trimmer_(names_.state(), port_, partition_),
        inbox_trimmer_(names_.shuffle(), port_, partition_) {}

  [[nodiscard]] std::string name() const override {
    return fmt::format("{}[{}]", names_.state().address(), partition_);
  }

  void fence() override try {
    TopicSettings settings = names_.state();
    settings.given.try_emplace("compression.type", "lz4");
    // To the producer, a port with an owner says that being fenced is no failure of the job.
    Port port = port_;
    port.owner.emplace();
    producer_.emplace(settings, port, names_.transactional_id(static_cast<std::uint32_t>(partition_)));
    retry_.retry([&] {
      // A process that has lost the shard should leave its successor in peace.
      if (lease_) (void)lease_->generation();
      producer_->fence();
    });
    retry_.succeeded();
  } catch (const ProducerLost& error) {
    throw ShardLost(error.what());
  }

  std::int64_t commit(const Transaction& transaction) override {
    if (failure_) std::rethrow_exception(failure_);
    if (!producer_ || !lease_) throw ShardLost("the shard is not this process's");
    try {
      send_until_accepted(transaction);
      const Offsets written = retry_.retry([&] { return producer_->commit(); });
      retry_.succeeded();
      if (written.contains(partition_)) next_offset_ = written.at(partition_);
      return next_offset_;
    } catch (const ProducerLost& error) {
      failure_ = std::make_exception_ptr(ShardLost(error.what()));
    } catch (...) {
      failure_ = std::current_exception();
    }
    producer_.reset();
    std::rethrow_exception(failure_);
  }

  std::int64_t read_state(const Visit& visit) override {
    Topic topic(names_.state(), port_);
    for (std::int64_t first = offset_of(topic, Topic::earliest);;) {
      try {
        scan(names_.state(), first, offset_of(topic, Topic::latest), visit);
        return first;
      } catch (const StoppedWaiting&) {
        throw;
      } catch (const Error&) {
        // An owner may have trimmed what it no longer needs from under the reader.
        if (const std::int64_t was = std::exchange(first, offset_of(topic, Topic::earliest)); was == first) throw;
      }
    }
  }

  void read_inbox(std::optional<std::int64_t> from, const Visit& visit) override {
    Topic topic(names_.shuffle(), port_);
    scan(names_.shuffle(), from ? *from : offset_of(topic, Topic::earliest), offset_of(topic, Topic::latest), visit);
  }

  void trim_state(std::int64_t before) override { state_trimmer_.trim(before); }
  void trim_inbox(std::int64_t before) override { inbox_trimmer_.trim(before); }

  void listen(std::optional<std::int64_t> from, std::function<void()> wake) override {
    inbox_.emplace(names_.shuffle(), port_, partition_, from, std::move(wake));
  }
  std::optional<ShardMessage> receive() override {
    const OwnedMessage message = inbox_->next(0);
    if (!message) return std::nullopt;
    return ShardMessage{message->offset, std::string(static_cast<const char*>(message->payload), message->len)};
  }
  void stop_listening() override { inbox_.reset(); }

 private:
  /// Each rebalance begins a generation, and fails the transactions of the one before, though few shards move.
  void send_until_accepted(const Transaction& transaction) {
    for (unsigned failures = 1;; ++failures) {
      try {
        return send(transaction);
      } catch (const ProducerLost& error) {
        if (!producer_->abort()) throw;
        constexpr unsigned failures_of_a_rebalance = 6;
        if (failures > failures_of_a_rebalance) {
          retry_.pause_after(RetryLater(error.what()));
        } else {
          std::this_thread::sleep_for(retry_pause(failures, {}));
        }
      }
    }
  }

  void send(const Transaction& transaction) {
    const OwnedGeneration generation = lease_->generation();
    retry_.retry([&] { producer_->begin(); });
    retry_.retry([&] { producer_->send_generation(*generation, partition_, next_offset_); });
    const std::string state = names_.state().topic;
    for (const std::string& message : transaction.state)
      retry_.retry([&] { producer_->send_to(state, partition_, message); });
    const std::string shuffle = names_.shuffle().topic;
    for (const auto& message : transaction.for_inboxes)
      retry_.retry([&] { producer_->send_to(shuffle, static_cast<std::int32_t>(message.first), message.second); });
  }

  std::int64_t offset_of(Topic& topic, std::int64_t which) {
    return retry_.retry([&] {
      topic.describe();
      return topic.offsets({partition_}, which).at(partition_);
    });
  }

  /// A reader that has not fenced must not wait for the owner's open transaction.
  void scan(const TopicSettings& settings, std::int64_t from, std::int64_t to, const Visit& visit) {
    if (from >= to) return;
    Scan span(settings, port_, {{partition_, from}}, {{partition_, to}},
              producer_ ? Scan::Sees::committed_once_settled : Scan::Sees::committed_so_far);
    retry_.retry([&] {
      span.read([&](const Message& message, std::int32_t, std::int64_t offset) {
        visit(offset, message.value.value_or(""));
      });
    });
    retry_.succeeded();
  }

  ClusterNames names_;
  Port port_;
  std::int32_t partition_;
  std::shared_ptr<const Lease> lease_;
  Retry retry_;
  std::optional<Producer> producer_;
  /// Once one transaction has failed, so do all that follow.
  std::exception_ptr failure_;
  /// After this owner's last message of state.
  std::int64_t next_offset_ = 0;
  std::optional<Follower> inbox_;
  Trimmer state_trimmer_;
  Trimmer inbox_trimmer_;
};

}  // namespace

std::unique_ptr<ShardLog> make_shard_log(const ClusterNames& names, const Port& port, std::uint32_t shard,
                                         std::shared_ptr<const Lease> lease) {
  return std::make_unique<KafkaShardLog>(names, port, shard, std::move(lease));
}

}  // namespace weir::detail::kafka
