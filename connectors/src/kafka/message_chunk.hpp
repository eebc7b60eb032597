// Messages in a row from one partition. They are copies, so a chunk keeps none of librdkafka's buffers alive.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weir/detail/source.hpp"
#include "weir/internal/formats.hpp"

namespace weir::detail::kafka {

/// Where a message was, and when it was sent.
struct Envelope {
  std::int64_t offset = 0;
  /// Since the epoch; negative if it has none.
  std::int64_t timestamp_ms = -1;
  /// It has no value at all, as opposed to an empty one.
  bool tombstone = false;
};

class MessageChunk final : public Chunk {
 public:
  /// `port` and `log` outlive it.
  MessageChunk(std::unique_ptr<MessageDecoder> decoder, const Port& port, DoubtLog& log);

  void reset(const std::string& partition_name);
  void add(const Envelope& envelope, std::string_view value) {
    messages_.push_back({.envelope = envelope, .begin = values_.size(), .size = value.size()});
    values_ += value;
  }
  [[nodiscard]] std::size_t size() const { return messages_.size(); }
  [[nodiscard]] bool has_room(std::size_t max_records) const {
    return messages_.size() < max_records && values_.size() < max_bytes;
  }

  void decode(Decoded& out) override;
  [[nodiscard]] std::string where(std::size_t index) override;
  [[nodiscard]] std::string text(std::size_t index) override;
  [[nodiscard]] std::string original_json(std::size_t index) override;

 private:
  static constexpr std::size_t max_bytes = std::size_t{1} << 20;

  struct Entry {
    Envelope envelope;
    std::size_t begin = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] std::string_view value_of(const Entry& entry) const {
    return {values_.data() + entry.begin, entry.size};
  }
  [[nodiscard]] std::string place_of(const Entry& entry) const;
  std::optional<std::string> decode_one(const Entry& entry, void* record);

  std::unique_ptr<MessageDecoder> decoder_;
  const Port& port_;
  DoubtLog& log_;
  std::vector<Doubt> doubts_;
  std::string partition_name_;
  std::string values_;
  std::vector<Entry> messages_;
  /// For each good record, its index in `messages_`.
  std::vector<std::size_t> good_;
};

}  // namespace weir::detail::kafka
