// The schemas that one input's messages name. A thread of its own fetches them, so that no worker waits for the
// registry. Thread-safe.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "formats/binary/writer_schema.hpp"
#include "schemas/registry_client.hpp"

namespace weir::detail::schemas {

struct CachedSchema {
  /// Null for JSON, and with a problem.
  std::shared_ptr<const decoding::WriterSchema> compiled;
  /// If not empty, why its messages are bad records.
  std::string problem;
};

class SchemaCache {
 public:
  /// Waits until the registry has answered once. `wake` is called whenever a schema has arrived.
  SchemaCache(const RegistrySettings& settings, const Port& port, std::function<void()> wake);

  /// Whether `find` has an answer for this id. If not, one is on its way. Throws if the registry has refused.
  bool is_ready(std::uint32_t id);
  /// Only once `is_ready` has said so. A schema that was unknown may be known at a later call.
  [[nodiscard]] CachedSchema find(std::uint32_t id) const;

 private:
  struct Entry {
    CachedSchema schema;
    bool is_awaited = true;
    /// Of a problem.
    std::chrono::steady_clock::time_point expires_at{};
  };

  void fetch_until_stopped();
  CachedSchema fetch(std::uint32_t id);

  std::string url_;
  std::function<void()> wake_;
  /// Requested with the port's, or when this is destroyed.
  std::stop_source stop_;
  std::stop_callback<std::function<void()>> with_the_port_;
  RegistryClient client_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::map<std::uint32_t, Entry> entries_;
  std::deque<std::uint32_t> wanted_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace weir::detail::schemas
