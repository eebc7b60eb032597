// Puts a job's own decoder in the place of a format's.
#pragma once

#include <memory>
#include <string>

#include "weir/internal/formats.hpp"

namespace weir::detail::decoding {

/// For files: each line is a message for the schema's decoder, which reads values in the format `values`.
Format format_of_own_decoder(Schema schema, Format values, std::shared_ptr<const ValueRules> rules);

/// Only the job knows what such a message holds, so its record stands for it in the `late` output.
inline std::string decoded_as_json(const Schema& schema, const BlockOutput& decoded, std::size_t index) {
  std::string json;
  append_json_record(schema, decoded.records + index * decoded.stride, json);
  return json;
}

}  // namespace weir::detail::decoding
