// What the tests of the formats share.
#pragma once

#include <gmock/gmock.h>

#include <cstddef>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/sale_records.hpp"
#include "weir/internal/formats.hpp"

namespace weir::test {

using Options = std::map<std::string, std::string>;

inline detail::Format format_for(detail::FormatUse use, std::string_view name, Options values = {}) {
  detail::PortOptions options("port", std::move(values));
  return detail::FormatRegistry(use, options).named(name);
}

inline std::shared_ptr<const detail::ValueRules> rules_with(Options values = {}) {
  detail::PortOptions options("port", std::move(values));
  return read_value_rules(options);
}

inline std::unique_ptr<detail::MessageDecoder> message_decoder(std::string_view format, const detail::Schema& schema) {
  return format_for(detail::FormatUse::message_input, format)->make_message_decoder(schema, rules_with());
}

inline std::optional<std::string> decode_one(detail::MessageDecoder& decoder, std::string_view value, void* record) {
  detail::decoding::BlockOutput out;
  return decode_one_record(decoder, value, record, out);
}

inline std::unique_ptr<detail::RowEncoder> row_encoder(std::string_view format, const detail::Schema& schema,
                                                       Options values = {}) {
  return format_for(detail::FormatUse::file_output, format, std::move(values))->make_row_encoder(schema);
}

inline const std::string& any_of(std::mt19937_64& random, const std::vector<std::string>& pieces) {
  return pieces[random() % pieces.size()];
}

inline std::string text_of(std::mt19937_64& random, const std::vector<std::string>& pieces, std::size_t most) {
  std::string text;
  for (std::size_t count = random() % (most + 1); count > 0; --count) text += any_of(random, pieces);
  return text;
}

}  // namespace weir::test
