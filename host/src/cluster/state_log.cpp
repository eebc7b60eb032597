#include "cluster/state_log.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "weir/detail/codec.hpp"

namespace weir::detail {
namespace {

constexpr std::uint8_t state_log_version = 1;
/// The numbers are stored.
enum class LogMessage : std::uint8_t { claim = 0, chunk = 1, listing = 2 };

/// By name: a file's content and its size.
using FileListing = std::map<std::string, std::pair<ContentId, std::uint64_t>>;

template <class... Parts>
std::string log_message(LogMessage kind, const Parts&... parts) {
  return to_bytes(std::tuple(state_log_version, kind, parts...));
}

}  // namespace

std::uint64_t StateLog::claim() {
  log_.fence();
  transaction_.state.push_back(log_message(LogMessage::claim));
  commit();
  return next_content_.owner = static_cast<std::uint64_t>(next_offset_);
}

void StateLog::confirm_owner() {
  const std::lock_guard lock(mutex_);
  log_.commit({});
}

LocalFiles StateLog::read() {
  std::map<ContentId, std::unique_ptr<File>> copies;
  std::optional<FileListing> listing;
  const auto forget_unlisted = [&] {
    std::erase_if(copies, [&](const auto& copy) {
      return std::ranges::none_of(*listing, [&](const auto& file) { return file.second.first == copy.first; });
    });
    std::erase_if(live_, [&](const auto& chunk) { return !copies.contains(chunk.first.content); });
  };
  const std::int64_t first_offset = log_.read_state([&](std::int64_t offset, std::string_view message) {
    ByteReader in(message);
    const auto [version, kind] = load<std::pair<std::uint8_t, LogMessage>>(in);
    if (version != state_log_version) throw Error(log_.name() + " was written by a later version of weir");
    if (kind == LogMessage::chunk) {
      const auto [content, start] = load<std::pair<ContentId, std::uint64_t>>(in);
      std::unique_ptr<File>& copy = copies[content];
      if (!copy) copy = make_copy_();
      copy->write(start, in.rest());
      live_[{content, start}] = {in.rest().size(), offset, logged_bytes_};
    } else if (kind == LogMessage::listing) {
      listing = load<FileListing>(in);
      forget_unlisted();
    }
    logged_bytes_ += message.size();
  });

  const auto refuse = [&] {
    throw Error(
        fmt::format("{} has lost messages that hold the shard's checkpoint; see the topic's retention", log_.name()));
  };
  if (!listing && first_offset > 0) refuse();
  if (!listing) listing.emplace();
  forget_unlisted();
  LocalFiles files;
  for (const auto& [name, file] : *listing) {
    const auto [content, size] = file;
    std::uint64_t found = 0;
    for (auto chunk = live_.lower_bound({content, 0}); chunk != live_.end() && chunk->first.content == content; ++chunk)
      found += chunk->second.size;
    if (found != size) refuse();
    files[name] =
        std::make_shared<LocalFile>(LocalFile{size == 0 ? make_copy_() : std::move(copies[content]), content, true});
  }
  return files;
}

void StateLog::write(const LocalFiles& files) {
  const std::uint64_t logged_before = logged_bytes_;
  FileListing listing;
  std::map<ContentId, const File*> copies;
  for (const auto& [name, file] : files) {
    if (!file->is_synced) continue;
    const std::uint64_t size = file->copy->size();
    if (!file->logged) {
      file->logged = ContentId{next_content_.owner, next_content_.number++};
      for (std::uint64_t start = 0; start < size; start += sizes_.chunk_bytes)
        write_chunk({*file->logged, start}, std::min<std::uint64_t>(sizes_.chunk_bytes, size - start), *file->copy);
    }
    listing[name] = {*file->logged, size};
    copies[*file->logged] = file->copy.get();
  }
  std::erase_if(live_, [&](const auto& chunk) { return !copies.contains(chunk.first.content); });
  // Twice what is new gains on the log's growth, and keeps a checkpoint's cost in proportion.
  rewrite_oldest(copies, 2 * (logged_bytes_ - logged_before) + 4 * sizes_.slack_bytes);

  logged_bytes_ += transaction_.state.emplace_back(log_message(LogMessage::listing, listing)).size();
  transaction_.for_inboxes = std::exchange(attached_, {});
  std::int64_t first_needed = next_offset_;
  commit();
  for (const auto& [chunk, logged] : live_) first_needed = std::min(first_needed, logged.log_offset);
  log_.trim_state(first_needed);
}

void StateLog::write_chunk(const Chunk& chunk, std::uint64_t size, const File& from) {
  // Chunks that no listing follows mean nothing, so they need not share its transaction.
  if (transaction_bytes_ >= sizes_.transaction_bytes) commit();
  std::string& message = transaction_.state.emplace_back(log_message(LogMessage::chunk, chunk.content, chunk.offset));
  message.resize(message.size() + size);
  if (from.read(chunk.offset, std::span(message).last(size)) != size)
    throw Error("the temporary copy of a checkpoint's file has been cut short");
  live_[chunk] = {size, next_offset_, logged_bytes_};
  logged_bytes_ += message.size();
  transaction_bytes_ += message.size();
}

void StateLog::rewrite_oldest(const std::map<ContentId, const File*>& copies, std::uint64_t budget) {
  std::vector<std::pair<Chunk, Logged>> oldest_first(live_.begin(), live_.end());
  std::ranges::sort(oldest_first, {}, [](const auto& chunk) { return chunk.second.bytes_before; });
  std::uint64_t live_bytes = 0;
  for (const auto& [chunk, logged] : oldest_first) live_bytes += logged.size;
  const std::uint64_t start = logged_bytes_;
  for (const auto& [chunk, logged] : oldest_first) {
    if (start - logged.bytes_before <= 2 * live_bytes + sizes_.slack_bytes || logged_bytes_ - start >= budget) return;
    write_chunk(chunk, logged.size, *copies.at(chunk.content));
  }
}

void StateLog::commit() {
  const std::lock_guard lock(mutex_);
  transaction_bytes_ = 0;
  next_offset_ = log_.commit(std::exchange(transaction_, {}));
}

}  // namespace weir::detail
