#include "formats/json_decoder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::size_t most_json_layouts = 4;
constexpr std::size_t most_json_layout_bytes = 16 << 10;
/// Input that fits no few layouts should not pay for making one a line.
constexpr std::size_t misses_for_each_layout = 64;

std::vector<std::string> names_of_fields(const std::vector<FieldReader>& fields) {
  std::vector<std::string> names;
  names.reserve(fields.size());
  for (const FieldReader& field : fields) names.push_back(field.field().name);
  return names;
}

}  // namespace

JsonDecoder::JsonDecoder(std::vector<FieldReader> fields)
    : fields_(std::move(fields)), seen_(fields_.size()), parser_(names_of_fields(fields_)) {}

inline std::size_t JsonDecoder::read_known_layout(std::string_view padded, void* record) {
  for (JsonLayout& layout : layouts_) {
    const std::size_t size = layout.match(padded);
    if (size == 0 || padded[size] != '\n') continue;
    std::size_t index = 0;
    for (FieldReader& field : fields_) {
      if (!field.read(layout.value(index++), {}, record)) return 0;
    }
    if (&layout != layouts_.data()) std::swap(layout, layouts_.front());
    return size;
  }
  return 0;
}

std::optional<std::string> JsonDecoder::read_any_layout(std::string_view padded, void* record) {
  if (auto reason = parser_.parse(padded)) return reason;
  const ParsedJson& parsed = parser_.parsed();
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    FieldReader& field = fields_[index];
    const auto& value = parsed.values[index];
    if (value) seen_[index] = true;
    if (value && !value->scalar) {
      return fmt::format("field '{}': found {}, expected a single value", field.field().name,
                         value->text == "[" ? "a list" : "an object");
    }
    if (field.read(value ? value->text : "", {}, record)) continue;
    if (value) return field.complaint(value->text);
    return fmt::format("{}; the record's fields are {}", field.complaint(""), quoted_list(field_names(padded)));
  }
  learn_layout(padded);
  return std::nullopt;
}

void JsonDecoder::learn_layout(std::string_view json) {
  const bool full = layouts_.size() == most_json_layouts;
  if (full && ++misses_ % misses_for_each_layout != 0) return;
  const ParsedJson& parsed = parser_.parsed();
  if (parsed.scalars.empty() || json.size() > most_json_layout_bytes) return;
  if (full) layouts_.pop_back();
  layouts_.emplace(layouts_.begin(), json, parsed);
}

void JsonDecoder::decode(std::string_view padded, const FileLayout& /*file*/, BlockOutput& out) {
  const bool all_utf8 = is_utf8(padded);
  std::uint32_t line = 0;
  for (std::size_t offset = 0; offset < padded.size(); ++line) {
    const std::string_view rest(padded.data() + offset, padded.size() - offset);
    std::size_t size = all_utf8 ? read_known_layout(rest, out.next_record()) : 0;
    if (size > 0) [[likely]] {
      out.add_good(offset, size, line);
    } else {
      size = rest.find('\n');
      const std::string_view text = rest.substr(0, size);
      if (!trimmed(text).empty()) {
        if (auto reason = read_any_layout(text, out.next_record())) {
          out.add_bad(offset, size, line, std::move(*reason));
        } else {
          out.add_good(offset, size, line);
        }
      }
    }
    offset += size + 1;
  }
}

std::optional<std::string> JsonDecoder::decode_object(std::string_view padded, void* record) {
  const std::string_view object = padded.substr(0, padded.size() - 1);
  if (!object.empty() && is_utf8(object) && read_known_layout(padded, record) == object.size()) return std::nullopt;
  return read_any_layout(object, record);
}

}  // namespace weir::detail::decoding
