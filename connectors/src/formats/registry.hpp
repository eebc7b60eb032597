// The list of formats. Each is defined in a file of its own.
#pragma once

#include <array>
#include <memory>

#include "weir/internal/formats.hpp"

namespace weir::detail {

std::unique_ptr<RecordFormat> make_csv_format();
std::unique_ptr<RecordFormat> make_tsv_format();
std::unique_ptr<RecordFormat> make_jsonl_format();
std::unique_ptr<RecordFormat> make_access_format();
std::unique_ptr<RecordFormat> make_lines_format();
std::unique_ptr<RecordFormat> make_encoded_lines_format();
std::unique_ptr<RecordFormat> make_avro_format();
std::unique_ptr<RecordFormat> make_protobuf_format();

/// In the order in which messages list them.
inline constexpr std::array format_makers{make_csv_format,    make_tsv_format,     make_jsonl_format,
                                          make_access_format, make_lines_format,   make_encoded_lines_format,
                                          make_avro_format,   make_protobuf_format};

}  // namespace weir::detail
