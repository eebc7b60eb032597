// A new process cannot commit the transaction of a dead one. So a transaction begins only once its checkpoint is
// durable, and each message is marked with its place. Whenever the outcome of one is in doubt, after a crash or a
// failure, the sink fences the old producer, reads the marks back, and writes what is missing.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "common/retry.hpp"
#include "kafka/client.hpp"
#include "kafka/connectors.hpp"
#include "kafka/message_encoder.hpp"
#include "kafka/stored.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail::kafka {
namespace {

/// The messages of one commit that are in the topic already.
class Written {
 public:
  void add(const Message& message, std::uint64_t index) {
    if (!message.key) {
      keyless_.insert(index);
      return;
    }
    std::uint64_t& last = last_of_key_[std::string(*message.key)];
    last = std::max(last, index);
  }

  /// A key's messages are written in order, so its last vouches for any before it that compaction has removed.
  [[nodiscard]] bool has(const Message& message, std::uint64_t index) const {
    if (empty()) return false;
    if (!message.key) return keyless_.contains(index);
    const auto found = last_of_key_.find(std::string(*message.key));
    return found != last_of_key_.end() && index <= found->second;
  }

  [[nodiscard]] bool empty() const { return keyless_.empty() && last_of_key_.empty(); }

 private:
  std::unordered_map<std::string, std::uint64_t> last_of_key_;
  std::unordered_set<std::uint64_t> keyless_;
};

struct ReadBack {
  Written written;
  Offsets ends;
  /// A partition from which retention has removed messages that may have been the commit's.
  std::optional<std::int32_t> trimmed;
};

class KafkaSink final : public Sink {
 public:
  KafkaSink(const std::string& address, PortOptions& options, Connect connect)
      : settings_(read_topic_settings(address, options)),
        format_(FormatRegistry(FormatUse::message_output, options).chosen_or("jsonl")),
        key_option_(options.text("key")),
        unconfirmed_(options.choice("unconfirmed", {"stop", "write", "skip"}).value_or("stop")),
        connect_(std::move(connect)) {}

  void check(const SinkStart& start) override {
    port_ = start.port;
    if (start.replace) {
      throw UsageError(about(settings_, "--replace needs a table: a topic's messages cannot be replaced"));
    }
    encoder_ = std::make_unique<MessageEncoder>(port_, format_, key_option_);
    retry_ = make_retry(port_, settings_);
    writer_ = CommitHeader::writer_of(start.run_id, port_);
    topic_ = connect_(settings_, port_, Role::writer);

    const TopicMetadata metadata = retry_->retry([&] { return topic_->describe(); });
    partitions_ = metadata.partitions;
    const Offsets ends = offsets(Topic::latest);
    state_ = {.cluster = metadata.cluster, .topic = settings_.topic, .floors = ends};
    if (start.resume && !start.resume->state.empty()) resume(*start.resume, metadata, ends);
    retry_->succeeded();
  }

  void open() override {
    with_producer([] {});
    floors_raised_at_ = steady_now();
  }

  void encode(const Rows& rows, std::string& out) const override { encoder_->encode(rows, out); }

  void commit(Pending& rows) override {
    with_producer([&] {
      // From here until it returns, a failure leaves the outcome unknown.
      if (!std::exchange(in_doubt_, true)) {
        write(rows, {});
        return;
      }
      partitions_ = retry_->retry([&] { return topic_->describe(); }).partitions;
      const ReadBack found = read_back(rows.id(), rows.id(), AtOpenTransaction::wait);
      if (needs_writing(found)) write(rows, found.written);
      raise_floors(found.ends);
    });
    in_doubt_ = false;
    follow_other_writers();
  }

  [[nodiscard]] std::string state() const override { return state_.write(); }

  void close(bool /*finished*/) override {
    producer_.reset();
    topic_.reset();
  }

 private:
  [[noreturn]] void refuse(const std::string& why) const { throw Error(about(settings_, why)); }

  [[nodiscard]] std::string transactional_id() const {
    return fmt::format("{}/{}/{}/{}/{}-of-{}{}", settings_.find("transactional.id").value_or("weir"), port_.job,
                       port_.name, settings_.topic, port_.shard.index, port_.shard.count,
                       port_.recount ? "/recount" : "");
  }

  [[nodiscard]] std::vector<std::int32_t> all_partitions() const {
    std::vector<std::int32_t> all(static_cast<std::size_t>(partitions_));
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  Offsets offsets(std::int64_t which) {
    return retry_->retry([&] { return topic_->offsets(all_partitions(), which); });
  }

  void resume(const SinkResume& resume, const TopicMetadata& metadata, const Offsets& ends) {
    WriterState saved;
    try {
      saved = WriterState::read(resume.state);
    } catch (const Error& error) {
      refuse(error.what());
    }
    if (saved.topic != settings_.topic) refuse(fmt::format("the checkpoint was writing to the topic {}", saved.topic));
    if (!metadata.may_be_in(saved.cluster)) {
      refuse(
          fmt::format("this is the cluster {}, and the checkpoint was writing to {}", metadata.cluster, saved.cluster));
    }
    for (const auto& [partition, floor] : saved.floors) {
      if (ends.contains(partition) && ends.at(partition) >= floor) continue;
      refuse(
          fmt::format("partition {} had reached offset {} at the checkpoint, and no longer does: the topic was "
                      "made again, or has lost messages",
                      partition, floor));
    }
    state_.floors = std::move(saved.floors);
    in_doubt_ = resume.pending_commit != 0;
    // Beside the live job, the topic is rightly ahead of any checkpoint.
    if (port_.check_only) return;
    const ReadBack found =
        read_back(resume.pending_commit, std::max(resume.last_commit, resume.pending_commit), AtOpenTransaction::stop);
    if (in_doubt_) needs_writing(found);
  }

  /// Finds the messages of `commit`. Throws if this writer has made one after `newest_commit`.
  ReadBack read_back(std::uint64_t commit, std::uint64_t newest_commit, AtOpenTransaction at_open) {
    ReadBack found{.written = {}, .ends = offsets(Topic::latest), .trimmed = {}};
    Offsets from;
    for (const auto& [partition, first] : offsets(Topic::earliest)) {
      const std::int64_t floor = state_.floors[partition];
      // The offset at the floor is that of the last transaction's end marker, which is no message.
      if (first > floor + 1) found.trimmed = partition;
      if (std::max(first, floor) < found.ends.at(partition)) from[partition] = std::max(first, floor);
    }
    if (from.empty()) return found;

    const std::unique_ptr<Scan> scan = topic_->scan(from, found.ends, at_open);
    const auto visit = [&](const Message& message) {
      const std::optional<CommitHeader> mark = CommitHeader::read(message.mark);
      if (!mark || mark->writer != writer_) return;
      if (mark->commit > newest_commit) {
        refuse(
            fmt::format("the topic holds this job's commit {}, and the checkpoint knows of none after {}: it is "
                        "older than the topic, and going on from it would repeat messages",
                        mark->commit, newest_commit));
      }
      if (mark->commit == commit) found.written.add(message, mark->index);
    };
    retry_->retry([&] { scan->read(visit); });
    return found;
  }

  /// Throws if that cannot be known, unless the user has said what to do then.
  bool needs_writing(const ReadBack& found) const {
    if (!found.trimmed) return true;
    // A transaction is all or nothing, so what is missing of it was written and has been removed since.
    if (!found.written.empty()) return false;
    if (unconfirmed_ == "stop") {
      refuse(
          fmt::format("retention has removed the messages of partition {0} that would show whether the last "
                      "checkpoint's rows were written; use --set {1}.unconfirmed=write to risk repeating them, or "
                      "--set {1}.unconfirmed=skip to risk losing them",
                      *found.trimmed, port_.name));
    }
    return unconfirmed_ == "write";
  }

  /// Calls `work` until it has not lost its producer. Each new producer first fences those before it.
  void with_producer(const std::function<void()>& work) {
    for (;;) {
      try {
        if (!producer_) {
          producer_ = topic_->make_producer(transactional_id());
          retry_->retry([&] { producer_->fence(); });
        }
        work();
        retry_->succeeded();
        return;
      } catch (const ProducerLost& error) {
        producer_.reset();
        retry_->pause_after(Outage(error.what()));
      }
    }
  }

  void write(Pending& rows, const Written& already) {
    bool begun = false;
    std::string mark_text;
    CommitHeader mark{.writer = writer_, .commit = rows.id(), .index = 0};
    rows.read([&](std::string_view block) {
      for (ByteReader in(block); !in.done(); ++mark.index) {
        Message message = take_pending_message(in);
        if (already.has(message, mark.index)) continue;
        if (!std::exchange(begun, true)) retry_->retry([&] { producer_->begin(); });
        mark.write(mark_text);
        message.mark = mark_text;
        retry_->retry([&] { producer_->send(message); });
      }
    });
    if (begun) raise_floors(retry_->retry([&] { return producer_->commit(); }));
  }

  void raise_floors(const Offsets& reached) {
    for (const auto& [partition, offset] : reached)
      state_.floors[partition] = std::max(state_.floors[partition], offset);
  }

  /// Otherwise a restart would read all that others have ever written to a partition that this job seldom does.
  void follow_other_writers() {
    if (steady_now() - floors_raised_at_ < std::chrono::seconds{10}) return;
    floors_raised_at_ = steady_now();
    try {
      partitions_ = topic_->describe().partitions;
      raise_floors(topic_->offsets(all_partitions(), Topic::latest));
    } catch (const Outage& error) {
      // The old floors are still right.
      retry_->report(error.what());
    }
  }

  TopicSettings settings_;
  Format format_;
  std::optional<std::string> key_option_;
  std::string unconfirmed_;
  Connect connect_;

  Port port_;
  std::unique_ptr<MessageEncoder> encoder_;
  std::optional<Retry> retry_;
  std::unique_ptr<Topic> topic_;
  std::unique_ptr<Producer> producer_;
  std::uint64_t writer_ = 0;
  std::int32_t partitions_ = 0;
  WriterState state_;
  SteadyTime floors_raised_at_;
  /// The next commit may be in the topic already, in whole or in part.
  bool in_doubt_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_sink(const std::string& address, PortOptions& options, Connect connect) {
  return std::make_unique<KafkaSink>(address, options, std::move(connect));
}

}  // namespace weir::detail::kafka

std::unique_ptr<weir::detail::Sink> weir::detail::make_kafka_sink(const std::string& address, PortOptions& options) {
  return kafka::make_sink(address, options, kafka::connect_to_topic);
}
