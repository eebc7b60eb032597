// An output's rows in Avro. The schema and the encoder must agree. Pure functions.
#pragma once

#include <memory>
#include <string>

#include "weir/internal/formats.hpp"

namespace weir::detail::encoding {

/// A record that is named after the output.
std::string avro_schema_of(const Schema& schema, const std::string& name);
std::unique_ptr<RowEncoder> make_avro_encoder(const Schema& schema);

}  // namespace weir::detail::encoding
