#include "schemas/message_output.hpp"

#include "schemas/framing.hpp"

namespace weir::detail::schemas {

MessageOutput::MessageOutput(PortOptions& options, const std::string& topic)
    : format_(FormatRegistry(FormatUse::message_output, options).chosen_or("jsonl")),
      key_option_(options.text("key")),
      registry_(read_registry_settings(options, *format_)),
      subject_(registry_ ? options.text("subject").value_or(topic + "-value") : "") {}

void MessageOutput::check(const Port& port) {
  maker_.emplace(port, format_, key_option_);
  if (!registry_) return;
  schema_ = format_->describe_rows(port.schema, port.name).value();
  client_.emplace(*registry_, port);
  // A job that may only read from the registry works once someone has registered its schema.
  if (const auto id = client_->id_under(subject_, schema_)) {
    frame_ = frame_of(*id);
  } else {
    client_->check_compatible(subject_, schema_);
  }
}

void MessageOutput::open() {
  if (client_ && frame_.empty()) frame_ = frame_of(client_->register_under(subject_, schema_));
  client_.reset();
}

}  // namespace weir::detail::schemas
