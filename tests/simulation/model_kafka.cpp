#include "simulation/model_kafka.hpp"

#include <algorithm>

namespace weir::simulation {

class ModelKafka::Log final : public detail::ShardLog {
 public:
  Log(ModelKafka& kafka, std::uint32_t shard, std::uint64_t lease, Interruption interrupt)
      : kafka_(kafka), number_(shard), shard_(kafka.shards_[shard]), lease_(lease), interrupt_(std::move(interrupt)) {}

  [[nodiscard]] std::string name() const override { return "state[" + std::to_string(number_) + "]"; }

  void fence() override {
    epoch_ = ++shard_.producer_epoch;
    for (const Fate& transaction : std::exchange(shard_.open, {})) kafka_.end(transaction, Outcome::aborted);
  }

  std::int64_t commit(const Transaction& messages) override {
    if (std::exchange(has_failed_, true)) throw detail::ShardLost("an earlier transaction has failed");
    if (kafka_.fences && lease_ != shard_.lease) throw detail::ShardLost("the generation is stale");
    refuse_if_fenced();
    const Fate transaction = shard_.open.emplace_back(std::make_shared<Outcome>(Outcome::open));
    for (const std::string& message : messages.state) {
      shard_.state.messages.push_back({message, transaction});
      next_offset_ = shard_.state.end();
    }
    for (const auto& [shard, message] : messages.for_inboxes) {
      auto& inbox = kafka_.shards_[shard].inbox.messages;
      kafka_.has_interleaved_ |= !inbox.empty() && inbox.back().transaction != transaction &&
                                 std::ranges::count(inbox, transaction, &Partition::Message::transaction) > 0;
      inbox.push_back({message, transaction});
      interrupt_(Moment::after_a_message);
      refuse_if_fenced();
    }
    interrupt_(Moment::before_commit);
    refuse_if_fenced();
    kafka_.end(transaction, Outcome::committed);
    std::erase(shard_.open, transaction);
    interrupt_(Moment::after_commit);
    has_failed_ = false;
    return next_offset_;
  }

  std::int64_t read_state(const Visit& visit) override {
    read(shard_.state, shard_.state.first, visit);
    return shard_.state.first;
  }
  void read_inbox(std::optional<std::int64_t> from, const Visit& visit) override {
    read(shard_.inbox, from.value_or(shard_.inbox.first), visit);
  }
  void trim_state(std::int64_t before) override { shard_.state.trim(before); }
  void trim_inbox(std::int64_t before) override { shard_.inbox.trim(before); }

  void listen(std::optional<std::int64_t> from, std::function<void()> wake) override {
    inbox_offset_ = from.value_or(shard_.inbox.first);
    wake_ = std::move(wake);
    kafka_.listeners_.push_back(&wake_);
  }
  std::optional<detail::ShardMessage> receive() override { return shard_.inbox.next_committed(inbox_offset_); }
  void stop_listening() override { std::erase(kafka_.listeners_, &wake_); }

 private:
  void refuse_if_fenced() const {
    if (kafka_.fences && epoch_ != shard_.producer_epoch) throw detail::ShardLost("the producer is fenced");
  }

  static void read(const Partition& partition, std::int64_t offset, const Visit& visit) {
    while (const auto message = partition.next_committed(offset)) visit(message->offset, message->bytes);
  }

  ModelKafka& kafka_;
  std::uint32_t number_;
  Shard& shard_;
  std::uint64_t lease_;
  Interruption interrupt_;
  std::uint64_t epoch_ = 0;
  std::int64_t next_offset_ = 0;
  std::int64_t inbox_offset_ = 0;
  std::function<void()> wake_;
  bool has_failed_ = false;
};

std::unique_ptr<detail::ShardLog> ModelKafka::open_log(std::uint32_t shard, std::uint64_t lease,
                                                       Interruption interrupt) {
  return std::make_unique<Log>(*this, shard, lease, std::move(interrupt));
}

void ModelKafka::put_in_inbox(std::uint32_t shard, std::string message) {
  shards_[shard].inbox.messages.push_back({std::move(message), std::make_shared<Outcome>(Outcome::committed)});
}

ModelKafka::Contents ModelKafka::contents() const {
  Contents contents;
  for (const Shard& shard : shards_) {
    for (const Partition* partition : {&shard.state, &shard.inbox}) {
      contents.emplace_back().first = partition->first;
      for (const auto& [bytes, transaction] : partition->messages)
        contents.back().second.push_back(*transaction == Outcome::committed ? std::optional(bytes) : std::nullopt);
    }
  }
  return contents;
}

void ModelKafka::fill(const Contents& contents) {
  auto next = contents.begin();
  for (Shard& shard : shards_) {
    for (Partition* partition : {&shard.state, &shard.inbox}) {
      const auto& [first, messages] = *next++;
      partition->first = first;
      for (const auto& bytes : messages) {
        partition->messages.push_back(
            {bytes.value_or(""), std::make_shared<Outcome>(bytes ? Outcome::committed : Outcome::aborted)});
      }
    }
  }
}

std::size_t ModelKafka::stored_bytes() const {
  std::size_t bytes = 0;
  for (const Shard& shard : shards_) {
    for (const Partition* partition : {&shard.state, &shard.inbox}) {
      for (const Partition::Message& message : partition->messages) bytes += message.bytes.size();
    }
  }
  return bytes;
}

void ModelKafka::end(const Fate& transaction, Outcome outcome) {
  *transaction = outcome;
  for (const auto* wake : listeners_) (*wake)();
}

std::optional<detail::ShardMessage> ModelKafka::Partition::next_committed(std::int64_t& offset) const {
  if (offset < first) throw Error("the offset is out of range");
  for (; offset < end(); ++offset) {
    const Message& message = messages[static_cast<std::size_t>(offset - first)];
    if (*message.transaction == Outcome::open) break;
    if (*message.transaction == Outcome::committed) return detail::ShardMessage{offset++, message.bytes};
  }
  return std::nullopt;
}

void ModelKafka::Partition::trim(std::int64_t before) {
  for (; first < before; ++first) messages.pop_front();
}

}  // namespace weir::simulation
