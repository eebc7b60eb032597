// How one output's rows become messages: in its format, and framed if it has a registry.
#pragma once

#include <optional>
#include <string>

#include "schemas/registry_client.hpp"
#include "weir/internal/message_maker.hpp"

namespace weir::detail::schemas {

/// Called in the order of `Sink`'s own calls. Many workers call `make` at once.
class MessageOutput {
 public:
  /// Throws UsageError for a wrong option.
  MessageOutput(PortOptions& options, const std::string& topic);

  /// May wait for the registry, and changes nothing in it.
  void check(const Port& port);
  /// Registers the rows' schema, unless the subject has it.
  void open();

  [[nodiscard]] bool has_key_option() const { return key_option_.has_value(); }
  [[nodiscard]] MessageKeys keys() const { return maker_->keys(); }
  void make(const void* row, Message& message) const { maker_->make(row, frame_, message); }

 private:
  Format format_;
  std::optional<std::string> key_option_;
  std::optional<RegistrySettings> registry_;
  std::string subject_;

  std::optional<MessageMaker> maker_;
  std::optional<RegistryClient> client_;
  SchemaText schema_;
  std::string frame_;
};

}  // namespace weir::detail::schemas
