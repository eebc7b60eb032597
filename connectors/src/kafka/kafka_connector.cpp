#include "weir/internal/connector_registry.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail {

const Connector& kafka_connector() {
  constexpr std::string_view form = "kafka://HOST:PORT/TOPIC";
  static const Connector connector{
      .schemes = {"kafka://"},
      .noun = "a topic",
      .input_form = form,
      .make_source = [](const auto& addresses, auto& options) { return make_kafka_source(addresses.front(), options); },
      .make_lookup = [](const auto& addresses, auto& options) { return make_kafka_lookup(addresses.front(), options); },
      .output_form = form,
      .make_sink = [](const auto& address, auto& options, SinkFiles) { return make_kafka_sink(address, options); },
      .is_on_a_server = true};
  return connector;
}

}  // namespace weir::detail
