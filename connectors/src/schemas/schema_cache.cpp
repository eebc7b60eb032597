#include "schemas/schema_cache.hpp"

#include <fmt/format.h>

#include <utility>

namespace weir::detail::schemas {
namespace {

/// A schema that is missing may yet be registered or restored.
constexpr std::chrono::seconds problem_lasts{30};

Port stopped_by(Port port, const std::stop_source& stop) {
  port.stopping = stop.get_token();
  return port;
}

}  // namespace

SchemaCache::SchemaCache(const RegistrySettings& settings, const Port& port, std::function<void()> wake)
    : url_(settings.url),
      wake_(std::move(wake)),
      with_the_port_(port.stopping, [this] { stop_.request_stop(); }),
      client_(settings, stopped_by(port, stop_)) {
  client_.check_access();
  thread_ = std::jthread([this](const std::stop_token& destroyed) {
    const std::stop_callback with_this(destroyed, [this] { stop_.request_stop(); });
    fetch_until_stopped();
  });
}

bool SchemaCache::is_ready(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto [found, is_new] = entries_.try_emplace(id);
  Entry& entry = found->second;
  if (is_new ||
      (!entry.is_awaited && !entry.schema.problem.empty() && entry.expires_at < std::chrono::steady_clock::now())) {
    entry.is_awaited = true;
    wanted_.push_back(id);
    changed_.notify_one();
  }
  if (entry.is_awaited && failure_) std::rethrow_exception(failure_);
  return !entry.is_awaited;
}

CachedSchema SchemaCache::find(std::uint32_t id) const {
  const std::scoped_lock lock(mutex_);
  return entries_.at(id).schema;
}

void SchemaCache::fetch_until_stopped() {
  std::unique_lock lock(mutex_);
  while (!failure_ && changed_.wait(lock, stop_.get_token(), [&] { return !wanted_.empty(); })) {
    const std::uint32_t id = wanted_.front();
    wanted_.pop_front();
    lock.unlock();
    try {
      CachedSchema schema = fetch(id);
      lock.lock();
      entries_[id] = {std::move(schema), false, std::chrono::steady_clock::now() + problem_lasts};
    } catch (const StoppedWaiting&) {
      // The messages that wait for it stay unread.
      return;
    } catch (...) {
      lock.lock();
      failure_ = std::current_exception();
    }
    lock.unlock();
    wake_();
    lock.lock();
  }
}

CachedSchema SchemaCache::fetch(std::uint32_t id) try {
  const std::optional<SchemaText> text = client_.schema_with_id(id);
  if (!text)
    return {nullptr, fmt::format("the message names the schema {}, which the registry at {} does not have", id, url_)};
  return {decoding::compile_writer_schema(*text), {}};
} catch (const decoding::Malformed& error) {
  return {nullptr, fmt::format("the message's schema {} cannot be used: {}", id, error.what())};
}

}  // namespace weir::detail::schemas
