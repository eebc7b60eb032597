#include "formats/json_parser.hpp"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "formats/json_layout.hpp"
#include "formats/json_repair.hpp"
#include "formats/padded_text.hpp"
#include "formats/text.hpp"

namespace weir::detail::decoding {

static_assert(padding_bytes >= simdjson::SIMDJSON_PADDING);

/// Visits every value, since simdjson's On Demand parser does not check what it skips. Its DOM parser would, but
/// keeps no number's digits, and amounts must be exact.
class JsonParser::Walk {
 public:
  explicit Walk(std::vector<std::string> wanted) : wanted_(std::move(wanted)) {}

  simdjson::error_code run(std::string_view padded, std::vector<NamedValue>* listed) {
    const simdjson::error_code error = run_as_written(padded, listed);
    // simdjson finds another fault first if a brace follows the text, and a message must not depend on that.
    const bool is_swayed = error != simdjson::SUCCESS && *(padded.data() + padded.size()) == '}';
    if (error != simdjson::UTF8_ERROR && error != simdjson::STRING_ERROR && !is_swayed) return error;
    const RepairedJson repaired = repair_json(padded, false);
    repaired_.assign(repaired.text);
    repaired_.room(1)[0] = '\n';
    SIMDJSON_TRY(run_as_written(repaired_.view(), listed));
    // They would make a layout of another text than the input's.
    parsed_.scalars.clear();
    for (const auto& value : parsed_.values) {
      if (!value || !value->scalar) continue;
      const auto begin = static_cast<std::size_t>(value->token.data() - repaired_.view().data());
      const auto change = std::ranges::lower_bound(repaired.changes, begin);
      if (change != repaired.changes.end() && *change < begin + value->token.size()) return error;
    }
    return simdjson::SUCCESS;
  }

  [[nodiscard]] const ParsedJson& parsed() const { return parsed_; }
  /// After an error: the field that it is in, if any.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  static constexpr std::size_t most_scalars_kept = 512;
  static constexpr std::size_t most_values_listed = 101;

  simdjson::error_code run_as_written(std::string_view padded, std::vector<NamedValue>* listed) {
    listed_ = listed;
    if (listed != nullptr) listed->clear();
    scalars_seen_ = 0;
    path_.clear();
    parsed_.scalars.clear();
    parsed_.values.assign(wanted_.size(), std::nullopt);

    simdjson::ondemand::document document;
    simdjson::ondemand::object object;
    SIMDJSON_TRY(parser_.iterate(padded.data(), padded.size(), padded.size() + padding_bytes).get(document));
    SIMDJSON_TRY(document.get_object().get(object));
    SIMDJSON_TRY(visit_object(object, 1));
    if (scalars_seen_ > most_scalars_kept) parsed_.scalars.clear();
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
  }

  // NOLINTBEGIN(misc-no-recursion): bounded by max_json_depth.

  simdjson::error_code visit_object(simdjson::ondemand::object object, std::size_t depth) {
    const std::size_t prefix = path_.size();
    for (auto member : object) {
      std::string_view key;
      simdjson::ondemand::value value;
      SIMDJSON_TRY(member.unescaped_key().get(key));
      SIMDJSON_TRY(member.value().get(value));
      path_ += key;
      SIMDJSON_TRY(visit_value(value, depth));
      path_.resize(prefix);
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code visit_list(simdjson::ondemand::array list, std::size_t depth) {
    const std::size_t prefix = path_.size();
    std::size_t index = 0;
    for (auto element : list) {
      simdjson::ondemand::value value;
      SIMDJSON_TRY(element.get(value));
      path_ += fmt::format_int(index++).c_str();
      SIMDJSON_TRY(visit_value(value, depth));
      path_.resize(prefix);
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code visit_value(simdjson::ondemand::value value, std::size_t depth) {
    const std::string_view token = value.raw_json_token();
    if (!token.starts_with('{') && !token.starts_with('[')) return visit_scalar(value, token, depth);
    if (depth == max_json_depth) return simdjson::DEPTH_ERROR;
    offer({.text = token.substr(0, 1), .scalar = std::nullopt, .depth = depth});
    path_ += '.';
    if (token[0] == '[') {
      simdjson::ondemand::array list;
      SIMDJSON_TRY(value.get_array().get(list));
      return visit_list(list, depth + 1);
    }
    simdjson::ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    return visit_object(object, depth + 1);
  }

  // NOLINTEND(misc-no-recursion)

  simdjson::error_code visit_scalar(simdjson::ondemand::value value, std::string_view token, std::size_t depth) {
    token = token.substr(0, token.find_last_not_of(" \t\r\n") + 1);
    std::string_view text;
    if (token.starts_with('"')) {
      SIMDJSON_TRY(value.get_string().get(text));
    } else if (token.empty() || scan_bare_json_value(token.data(), text) != token.data() + token.size()) {
      return simdjson::NUMBER_ERROR;
    }
    offer({.text = text, .scalar = scalars_seen_, .depth = depth, .token = token});
    if (listed_ != nullptr && listed_->size() < most_values_listed) listed_->push_back({path_, std::string(text)});
    if (++scalars_seen_ <= most_scalars_kept) parsed_.scalars.push_back(token);
    return simdjson::SUCCESS;
  }

  void offer(const ParsedJson::Value& value) {
    for (std::size_t index = 0; index < wanted_.size(); ++index) {
      auto& held = parsed_.values[index];
      if (wanted_[index] == path_ && (!held || value.depth <= held->depth)) held = value;
    }
  }

  std::vector<std::string> wanted_;
  simdjson::ondemand::parser parser_;
  ParsedJson parsed_;
  std::string path_;
  std::size_t scalars_seen_ = 0;
  std::vector<NamedValue>* listed_ = nullptr;
  PaddedText repaired_;
};

JsonParser::JsonParser(std::vector<std::string> wanted) : walk_(std::make_unique<Walk>(std::move(wanted))) {}
JsonParser::~JsonParser() = default;

std::optional<std::string> JsonParser::parse(std::string_view padded) {
  const simdjson::error_code error = walk_->run(padded, nullptr);
  if (error == simdjson::SUCCESS) return std::nullopt;
  const std::string found = quoted_excerpt(trimmed(padded));
  const auto expected = [&](std::string_view what) { return fmt::format("found {}, expected {}", found, what); };
  switch (error) {
    case simdjson::UTF8_ERROR:
      return expected("JSON in UTF-8");
    case simdjson::DEPTH_ERROR:
      return expected(fmt::format("JSON within the nesting limit of {} levels", max_json_depth));
    case simdjson::NUMBER_ERROR:
      return expected(fmt::format("JSON, but the value of {} is not a string, a number, true, false or null",
                                  quoted_excerpt(walk_->path())));
    case simdjson::STRING_ERROR:
    case simdjson::UNESCAPED_CHARS:
      return expected("JSON, but a string has a wrong escape or a control character");
    default:
      break;
  }
  return expected("one whole JSON object for each record");
}

const ParsedJson& JsonParser::parsed() const { return walk_->parsed(); }

std::vector<NamedValue> JsonParser::list_values(std::string_view padded) {
  std::vector<NamedValue> values;
  if (walk_->run(padded, &values) != simdjson::SUCCESS) values.clear();
  return values;
}

std::string minified_json(std::string_view record) {
  const std::string json = repair_json(PaddedText(record).view(), true).text;
  std::string minified(json.size() + padding_bytes, '\0');
  std::size_t size = 0;
  if (simdjson::minify(json.data(), json.size(), minified.data(), size) != simdjson::SUCCESS) return "{}";
  minified.resize(size);
  return minified;
}

// Defined here so that only one file pays for simdjson's header.
bool is_utf8(std::string_view text) { return text.empty() || simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace weir::detail::decoding
