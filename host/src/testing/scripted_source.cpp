#include "testing/scripted_source.hpp"

#include <fmt/format.h>

#include "weir/internal/message_chunk.hpp"

namespace weir::detail {
namespace {

std::unique_ptr<MessageDecoder> make_json_decoder(const Schema& schema) {
  PortOptions defaults("");
  return FormatRegistry(FormatUse::message_input)
      .named("jsonl")
      ->make_message_decoder(schema, read_value_rules(defaults));
}

Port without_decoder(Port port) {
  port.schema.decoder = nullptr;
  return port;
}

class ScriptedChunk final : public Chunk {
 public:
  explicit ScriptedChunk(const Port& port)
      : has_decoder_(port.schema.decoder != nullptr),
        plain_port_(without_decoder(port)),
        records_(make_json_decoder(port.schema), plain_port_, doubts_),
        messages_(make_input_decoder(port.schema, make_json_decoder), port, doubts_) {}

  void hold(const ScriptedMessage& scripted, const std::string& partition, std::uint64_t number) {
    const Message& message = scripted.message;
    may_be_bad_ = scripted.may_be_bad;
    in_use_ = scripted.is_decoded ? &records_ : &messages_;
    in_use_->reset(partition + ':');
    const auto sent = std::chrono::floor<std::chrono::milliseconds>(message.timestamp.value_or(Time()));
    in_use_->add({.offset = static_cast<std::int64_t>(number),
                  .timestamp_ms = sent.time_since_epoch().count(),
                  .tombstone = !message.value,
                  .details = std::make_shared<const Message>(message)},
                 message.value.value_or(""));
  }

  void decode(Decoded& out) override {
    in_use_->decode(out);
    if (!may_be_bad_ && !out.bad.empty()) throw Error(fmt::format("{}: {}", out.bad[0].where, out.bad[0].reason));
  }
  [[nodiscard]] std::string where(std::size_t index) override { return in_use_->where(index); }
  [[nodiscard]] std::string text(std::size_t index) override { return in_use_->text(index); }
  [[nodiscard]] std::string original_json(std::size_t index) override {
    // A late record is shown as it was fed.
    return in_use_ == &records_ || !has_decoder_ ? in_use_->text(index) : in_use_->original_json(index);
  }

 private:
  bool has_decoder_;
  Port plain_port_;
  DoubtLog doubts_;
  MessageChunk records_;
  MessageChunk messages_;
  MessageChunk* in_use_ = nullptr;
  bool may_be_bad_ = false;
};

class ScriptedPartition final : public Partition {
 public:
  ScriptedPartition(std::string input, std::uint32_t number, ScriptedQueue& queue)
      : input_(std::move(input)), number_(number), queue_(queue) {}

  [[nodiscard]] std::uint32_t number() const override { return number_; }
  [[nodiscard]] std::string name() const override { return fmt::format("{}[{}]", input_, number_); }
  // The queue outlives a restart, and is always empty at one.
  [[nodiscard]] std::string position() override { return {}; }

  Taken take(Chunk& erased, std::size_t /*max_records*/) override {
    if (queue_.messages.empty())
      return {queue_.ended ? Poll::ended : Poll::caught_up, 0, std::exchange(queue_.watermark, {})};
    static_cast<ScriptedChunk&>(erased).hold(queue_.messages.front(), name(), ++queue_.delivered);
    queue_.messages.pop_front();
    return {Poll::records, 1};
  }

 private:
  std::string input_;
  std::uint32_t number_;
  ScriptedQueue& queue_;
};

class ScriptedSource final : public Source {
 public:
  ScriptedSource(std::vector<ScriptedQueue>& queues, std::vector<std::function<void()>>& wakes)
      : queues_(queues), wakes_(wakes) {}

  [[nodiscard]] SourceTraits traits() const override { return {}; }
  std::unique_ptr<Chunk> make_chunk() override { return std::make_unique<ScriptedChunk>(port_); }

  Partitions open(const SourceStart& start) override {
    port_ = start.port;
    wakes_.push_back(start.wake);
    Partitions partitions;
    for (std::uint32_t number = 0; number < queues_.size(); ++number) {
      partitions.push_back(std::make_unique<ScriptedPartition>(start.port.name, number, queues_[number]));
    }
    return partitions;
  }

 private:
  std::vector<ScriptedQueue>& queues_;
  std::vector<std::function<void()>>& wakes_;
  Port port_;
};

}  // namespace

std::shared_ptr<Source> make_scripted_source(std::vector<ScriptedQueue>& queues,
                                             std::vector<std::function<void()>>& wakes) {
  return std::make_shared<ScriptedSource>(queues, wakes);
}

}  // namespace weir::detail
