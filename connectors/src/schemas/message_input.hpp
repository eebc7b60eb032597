// How one input's messages are read: in its format, or under the schemas that they name in a registry.
#pragma once

#include <memory>
#include <optional>

#include "schemas/schema_cache.hpp"
#include "weir/detail/source.hpp"
#include "weir/internal/message_chunk.hpp"

namespace weir::detail::schemas {

/// Holds back the messages of one partition whose schemas have yet to arrive. For one thread at a time.
class SchemaGate {
 public:
  /// `schemas` outlives it. If it is null, all pass.
  explicit SchemaGate(SchemaCache* schemas) : schemas_(schemas) {}

  /// Never waits. Throws if the registry has refused.
  bool passes(std::string_view value) { return schemas_ == nullptr || has_schema(value); }

 private:
  bool has_schema(std::string_view value);

  SchemaCache* schemas_;
  /// Those that can be used, so that the cache's lock is seldom taken.
  std::set<std::uint32_t> usable_;
};

/// Once it is open, any thread may use it. It outlives its chunks and its gates.
class MessageInput {
 public:
  /// Throws UsageError for a wrong option.
  explicit MessageInput(PortOptions& options);

  /// May wait for the registry. Throws if the format cannot give the port's fields.
  void open(const SourceStart& start);

  /// Only then do messages need their keys and headers.
  [[nodiscard]] bool has_own_decoder() const { return port_.schema.decoder != nullptr; }
  [[nodiscard]] std::unique_ptr<MessageChunk> make_chunk();
  /// Every message must pass one before it is added to a chunk.
  [[nodiscard]] SchemaGate make_gate() { return SchemaGate(schemas_ ? &*schemas_ : nullptr); }

 private:
  [[nodiscard]] std::unique_ptr<MessageDecoder> make_decoder(const Schema& schema) const;

  Format format_;
  std::optional<RegistrySettings> registry_;
  std::shared_ptr<const ValueRules> rules_;
  Port port_;
  DoubtLog doubts_;
  std::optional<SchemaCache> schemas_;
};

}  // namespace weir::detail::schemas
