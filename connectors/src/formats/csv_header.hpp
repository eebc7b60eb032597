// Finds how a CSV file is written from its first lines. A pure function.
#pragma once

#include <optional>
#include <vector>

#include "formats/block_decoder.hpp"
#include "formats/field_reader.hpp"

namespace weir::detail::decoding {

/// The header is the first row that names every field, and the layout is a `CsvLayout`. `likeliest_separator` wins a
/// tie. Without `decimal_mark`, a finite file's first numbers may prove one.
HeaderSearch find_csv_header(const FileStart& start, char likeliest_separator, std::optional<char> decimal_mark,
                             const std::vector<FieldReader>& fields);

}  // namespace weir::detail::decoding
