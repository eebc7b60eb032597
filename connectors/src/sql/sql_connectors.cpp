#include "sql/address.hpp"
#include "weir/internal/connector_registry.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail {

const Connector& sqlite_connector() {
  static const Connector connector{
      .schemes = {"sqlite:"},
      .noun = "a table",
      .make_lookup = [](const auto& addresses,
                        auto& options) { return make_sqlite_lookup(addresses.front(), options); },
      .output_form = "sqlite:FILE?table=T",
      .make_sink = [](const auto& address, auto& options, SinkFiles) { return make_sqlite_sink(address, options); },
      .resources =
          [](const auto& address, const auto& options) {
            return std::vector<Resource>{
                {Resource::Kind::table, address},
                {Resource::Kind::database_file, sql::parse_sqlite_address(address, "--output " + options.port()).file}};
          }};
  return connector;
}

const Connector& postgresql_connector() {
  static const Connector connector{
      .schemes = {"postgresql://", "postgres://"},
      .noun = "a table",
      .make_lookup = [](const auto& addresses,
                        auto& options) { return make_postgresql_lookup(addresses.front(), options); },
      .output_form = "postgresql://HOST/DATABASE?table=T",
      .make_sink = [](const auto& address, auto& options, SinkFiles) { return make_postgresql_sink(address, options); },
      .is_on_a_server = true,
      .resources = [](const auto& address,
                      const auto& /*options*/) { return std::vector<Resource>{{Resource::Kind::table, address}}; }};
  return connector;
}

}  // namespace weir::detail
