// The text that an Avro container file is converted to as it is read, so that it is cut into chunks, followed and
// resumed as any other file. Its first line is `avro_lines_mark` and the schema, and each further line is a record.
// Both are in base64. Checkpoints hold offsets into this text, so it may never change.
#pragma once

#include <string_view>

namespace weir::detail::decoding {

inline constexpr std::string_view avro_container_magic = "Obj\x01";
inline constexpr std::string_view avro_lines_mark = "avro1 ";

}  // namespace weir::detail::decoding
