// A topic in memory that follows Kafka's rules for transactions, which the mock cluster does not: a transaction's end
// takes an offset, aborted messages are hidden, an open transaction hides all after it, and a new producer fences the
// last of its identity. For one thread.
#pragma once

#include <deque>
#include <ranges>
#include <set>

#include "kafka/topic.hpp"

namespace weir::test {

using namespace detail::kafka;

struct ModelCluster {
  enum class Outcome : std::uint8_t { open, committed, aborted };

  struct Entry {
    std::optional<std::string> key;
    std::string value;
    std::string mark;
    /// Null for a marker, and once compaction has removed the message.
    const Outcome* outcome = nullptr;
  };

  struct Identity {
    int epoch = 0;
    Outcome* transaction = nullptr;
    std::set<std::size_t> partitions;
  };

  void end_transaction(Identity& identity, Outcome outcome) {
    if (identity.transaction == nullptr) return;
    *std::exchange(identity.transaction, nullptr) = outcome;
    for (const std::size_t partition : std::exchange(identity.partitions, {})) logs[partition].emplace_back();
  }

  /// What a `read_committed` reader would get once no transaction is open, partition after partition.
  [[nodiscard]] std::vector<std::string> committed() const {
    std::vector<std::string> values;
    for (const auto& log : logs) {
      for (const Entry& entry : log) {
        if (entry.outcome != nullptr && *entry.outcome == Outcome::committed) values.push_back(entry.value);
      }
    }
    return values;
  }

  /// Keeps the last message of each key.
  void compact() {
    for (auto& log : logs) {
      std::set<std::optional<std::string>> seen;
      for (Entry& entry : std::views::reverse(log)) {
        if (entry.outcome != nullptr && !seen.insert(entry.key).second) entry.outcome = nullptr;
      }
    }
  }

  std::string name = "model";
  std::vector<std::vector<Entry>> logs{3};
  /// Where retention has moved each partition's start.
  Offsets firsts;
  std::deque<Outcome> outcomes;
  std::map<std::string, Identity> identities;
  /// Called before and after each call of a producer takes effect, and may throw.
  std::function<void()> step = [] {};
  /// Called when a scan has to wait for an open transaction.
  std::function<void()> blocked = [] {};
};

class ModelProducer final : public Producer {
 public:
  ModelProducer(ModelCluster& cluster, const std::string& id) : cluster_(cluster), identity_(cluster.identities[id]) {}

  void fence() override {
    cluster_.step();
    cluster_.end_transaction(identity_, ModelCluster::Outcome::aborted);
    epoch_ = ++identity_.epoch;
    cluster_.step();
  }

  void begin() override {
    enter();
    identity_.transaction = &cluster_.outcomes.emplace_back(ModelCluster::Outcome::open);
    written_.clear();
  }

  void send(const Message& message) override {
    enter();
    const std::size_t partition =
        (message.key ? std::hash<std::string_view>()(*message.key) : ++keyless_) % cluster_.logs.size();
    auto& log = cluster_.logs[partition];
    log.push_back({std::optional<std::string>(message.key), std::string(message.value), std::string(message.mark),
                   identity_.transaction});
    identity_.partitions.insert(partition);
    written_[static_cast<std::int32_t>(partition)] = std::ssize(log);
  }

  Offsets commit() override {
    enter();
    cluster_.end_transaction(identity_, ModelCluster::Outcome::committed);
    cluster_.step();
    return written_;
  }

 private:
  void enter() const {
    cluster_.step();
    if (epoch_ != identity_.epoch) throw Error("fenced");
  }

  ModelCluster& cluster_;
  ModelCluster::Identity& identity_;
  int epoch_ = -1;
  std::size_t keyless_ = 0;
  Offsets written_;
};

class ModelScan final : public Scan {
 public:
  ModelScan(ModelCluster& cluster, Offsets from, Offsets to, AtOpenTransaction at_open)
      : cluster_(cluster), from_(std::move(from)), to_(std::move(to)), at_open_(at_open) {}

  void read(const std::function<void(const Message&)>& visit) override {
    for (auto& [partition, offset] : from_) {
      for (; offset < to_.at(partition); ++offset) {
        const ModelCluster::Entry& entry = cluster_.logs.at(partition).at(offset);
        if (entry.outcome == nullptr || *entry.outcome == ModelCluster::Outcome::aborted) continue;
        if (*entry.outcome == ModelCluster::Outcome::open) {
          if (at_open_ == AtOpenTransaction::stop) break;
          cluster_.blocked();
          throw detail::Outage("a transaction is open");
        }
        visit({.key = entry.key, .value = entry.value, .mark = entry.mark});
      }
    }
  }

 private:
  ModelCluster& cluster_;
  Offsets from_;
  Offsets to_;
  AtOpenTransaction at_open_;
};

class ModelTopic final : public Topic {
 public:
  explicit ModelTopic(ModelCluster& cluster) : cluster_(cluster) {}

  TopicMetadata describe() override { return {cluster_.name, static_cast<std::int32_t>(cluster_.logs.size())}; }
  Offsets offsets(const std::vector<std::int32_t>& partitions, std::int64_t time_ms) override {
    Offsets found;
    for (const std::int32_t each : partitions) {
      found[each] = time_ms == earliest ? cluster_.firsts[each] : std::ssize(cluster_.logs.at(each));
    }
    return found;
  }
  void commit_to_group(const Offsets& /*offsets*/) override { throw Error("a sink has no group"); }
  std::unique_ptr<Producer> make_producer(const std::string& id) override {
    return std::make_unique<ModelProducer>(cluster_, id);
  }
  std::unique_ptr<Scan> scan(const Offsets& from, const Offsets& to, AtOpenTransaction at_open) override {
    return std::make_unique<ModelScan>(cluster_, from, to, at_open);
  }

 private:
  ModelCluster& cluster_;
};

}  // namespace weir::test
