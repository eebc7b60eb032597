#include "kafka/stored.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <charconv>
#include <random>

namespace weir::detail::kafka {
namespace {

constexpr std::uint64_t position_version = 2;
constexpr std::uint64_t writer_state_version = 1;
constexpr std::uint64_t keyless_message = 1;
constexpr std::uint64_t keyed_message = 2;
constexpr std::uint64_t full_message = 3;
constexpr std::uint64_t has_key = 1;
constexpr std::uint64_t has_value = 2;

void append_text(std::string_view text, ByteWriter& out) {
  out.append_length(text.size());
  out.append(text);
}

std::string_view take_text(ByteReader& in) { return in.take(in.take_length()); }

std::int64_t take_offset(ByteReader& in) {
  const auto offset = static_cast<std::int64_t>(in.take_length());
  if (offset < 0) ByteReader::malformed();
  return offset;
}

[[noreturn]] void unknown_form() {
  throw Error("the checkpoint was not written for a Kafka topic, or was written by a later release");
}

ByteWriter write_heading(std::uint64_t version, const std::string& cluster, const std::string& topic) {
  ByteWriter out;
  out.append_length(version);
  append_text(cluster, out);
  append_text(topic, out);
  return out;
}

std::uint64_t take_version(ByteReader& in, std::uint64_t newest) {
  const std::uint64_t version = in.done() ? 0 : in.take_length();
  if (version == 0 || version > newest) unknown_form();
  return version;
}

template <class Stored>
Stored read_heading(ByteReader& in) {
  Stored stored;
  stored.cluster = take_text(in);
  stored.topic = take_text(in);
  return stored;
}

}  // namespace

std::string Position::write() const {
  ByteWriter out = write_heading(position_version, cluster, topic);
  out.append_length(static_cast<std::uint64_t>(next));
  out.append_length(end ? static_cast<std::uint64_t>(*end) + 1 : 0);
  return std::string(out.view());
}

Position Position::read(std::string_view bytes) {
  ByteReader in(bytes);
  const std::uint64_t version = take_version(in, position_version);
  auto position = read_heading<Position>(in);
  position.group_is_unsigned = version == 1;
  position.next = take_offset(in);
  if (const std::int64_t stored_end = take_offset(in); stored_end != 0) position.end = stored_end - 1;
  if (!in.done()) unknown_form();
  return position;
}

std::string WriterState::write() const {
  ByteWriter out = write_heading(writer_state_version, cluster, topic);
  for (const auto& [partition, offset] : floors) {
    out.append_length(static_cast<std::uint64_t>(partition));
    out.append_length(static_cast<std::uint64_t>(offset));
  }
  return std::string(out.view());
}

WriterState WriterState::read(std::string_view bytes) {
  ByteReader in(bytes);
  take_version(in, writer_state_version);
  auto state = read_heading<WriterState>(in);
  while (!in.done()) {
    const auto partition = static_cast<std::int32_t>(in.take_length());
    state.floors[partition] = take_offset(in);
  }
  return state;
}

void append_pending_message(const weir::Message& message, ByteWriter& out) {
  const bool is_full = !message.value || message.timestamp || !message.headers.empty();
  out.append_length(is_full ? full_message : message.key ? keyed_message : keyless_message);
  if (is_full) out.append_length((message.key ? has_key : 0) | (message.value ? has_value : 0));
  if (message.key) append_text(*message.key, out);
  if (message.value) append_text(*message.value, out);
  if (!is_full) return;
  // Kafka has no earlier timestamp.
  const auto sent = std::chrono::floor<std::chrono::milliseconds>(message.timestamp.value_or(Time()));
  out.append_length(
      message.timestamp ? static_cast<std::uint64_t>(std::max<std::int64_t>(sent.time_since_epoch().count(), 1)) : 0);
  out.append_length(message.headers.size());
  for (const auto& [name, value] : message.headers) {
    append_text(name, out);
    append_text(value, out);
  }
}

Message take_pending_message(ByteReader& in) {
  const std::uint64_t kind = take_version(in, full_message);
  const std::uint64_t parts = kind == full_message    ? in.take_length()
                              : kind == keyed_message ? has_key | has_value
                                                      : has_value;
  Message message;
  if ((parts & has_key) != 0) message.key = take_text(in);
  if ((parts & has_value) != 0) message.value = take_text(in);
  if (kind != full_message) return message;
  message.timestamp_ms = take_offset(in);
  for (std::uint64_t left = in.take_length(); left > 0; --left) {
    const std::string_view name = take_text(in);
    message.headers.emplace_back(name, take_text(in));
  }
  return message;
}

std::uint64_t CommitHeader::writer_of(const std::string& run_id, const Port& port) {
  const std::string identity = fmt::format("{}/{}/{}", run_id, port.name, port.shard.index);
  return XXH64(identity.data(), identity.size(), 0);
}

void CommitHeader::write(std::string& out) const {
  constexpr std::size_t max_digits = 16;
  std::array<char, 1 + (3 * (1 + max_digits))> text{'1'};
  char* end = text.data() + 1;
  for (const std::uint64_t number : {writer, commit, index}) {
    *end++ = ':';
    end = std::to_chars(end, end + max_digits, number, 16).ptr;
  }
  out.assign(text.data(), end);
}

std::optional<CommitHeader> CommitHeader::read(std::string_view text) {
  if (!text.starts_with('1')) return std::nullopt;
  CommitHeader mark;
  const char* at = text.data() + 1;
  const char* end = text.data() + text.size();
  for (std::uint64_t* number : {&mark.writer, &mark.commit, &mark.index}) {
    if (at == end || *at != ':') return std::nullopt;
    const auto [stop, error] = std::from_chars(at + 1, end, *number, 16);
    if (error != std::errc{}) return std::nullopt;
    at = stop;
  }
  if (at != end) return std::nullopt;
  return mark;
}

OwnerHeader OwnerHeader::for_new_process(const std::string& transactional_id) {
  std::random_device random;
  return {.id = XXH64(transactional_id.data(), transactional_id.size(), 0),
          .process = std::uniform_int_distribution<std::uint64_t>()(random)};
}

std::string OwnerHeader::write() const { return fmt::format("1:{:x}:{:x}", id, process); }

bool OwnerHeader::has_rival_in(std::string_view text) const {
  return !text.empty() && text.starts_with(fmt::format("1:{:x}:", id)) && text != write();
}

}  // namespace weir::detail::kafka
