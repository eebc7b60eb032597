// Rows into JSON objects, as `append_json_record` writes them.
#pragma once

#include <memory>

#include "weir/internal/formats.hpp"

namespace weir::detail::encoding {

std::unique_ptr<RowEncoder> make_json_encoder(const Schema& schema);

}  // namespace weir::detail::encoding
