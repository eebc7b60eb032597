#include "kafka/message_chunk.hpp"

#include <fmt/format.h>

#include <utility>

namespace weir::detail::kafka {
namespace {

/// A message without a usable timestamp is held to the wall clock alone.
Time time_sent(const Envelope& envelope, Time now) {
  constexpr std::int64_t year_10000_ms = 253'402'300'800'000;
  if (envelope.timestamp_ms <= 0 || envelope.timestamp_ms >= year_10000_ms) return now;
  return Time{std::chrono::milliseconds{envelope.timestamp_ms}};
}

}  // namespace

MessageChunk::MessageChunk(std::unique_ptr<MessageDecoder> decoder, const Port& port, DoubtLog& log)
    : decoder_(std::move(decoder)), port_(port), log_(log) {}

void MessageChunk::reset(const std::string& partition_name) {
  partition_name_ = partition_name;
  values_.clear();
  messages_.clear();
}

void MessageChunk::decode(Decoded& out) {
  constexpr std::size_t shown_of_oversized = 1024;
  const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  std::byte* records = out.records.reserve(messages_.size());
  good_.clear();
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    const Entry& entry = messages_[index];
    doubts_.clear();
    if (auto reason = decode_one(entry, records + (good_.size() * port_.schema.stride))) {
      const std::size_t shown = entry.size > max_record_bytes ? shown_of_oversized : entry.size;
      out.bad.push_back(
          {place_of(entry), std::move(*reason), std::string(value_of(entry).substr(0, shown)), good_.size()});
      continue;
    }
    for (const Doubt& doubt : doubts_) log_.report(doubt, place_of(entry), port_.warn);
    good_.push_back(index);
    out.sent_at.push_back(time_sent(entry.envelope, now));
  }
  out.count = good_.size();
}

std::optional<std::string> MessageChunk::decode_one(const Entry& entry, void* record) {
  if (entry.envelope.tombstone) return "the message has no value (it is a tombstone)";
  if (entry.size > max_record_bytes) {
    return fmt::format("the message has {} bytes, and the limit is {} MiB", entry.size, max_record_bytes >> 20);
  }
  auto reason = decoder_->decode(value_of(entry), record);
  decoder_->take_doubts(doubts_);
  return reason;
}

std::string MessageChunk::place_of(const Entry& entry) const {
  return fmt::format("{}@{}", partition_name_, entry.envelope.offset);
}

std::string MessageChunk::where(std::size_t index) { return place_of(messages_[good_[index]]); }

std::string MessageChunk::text(std::size_t index) { return std::string(value_of(messages_[good_[index]])); }

std::string MessageChunk::original_json(std::size_t index) {
  return decoder_->original_json(value_of(messages_[good_[index]]));
}

}  // namespace weir::detail::kafka
