#include "formats/number_text.hpp"

#include <algorithm>
#include <array>

#include "formats/text.hpp"

namespace weir::detail::decoding {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::size_t most_currency_bytes = 8;
constexpr std::string_view unicode_minus = "\u2212";
constexpr std::array<std::string_view, 7> group_separators{",", ".", " ", "'", "\u00A0", "\u202F", "\u2019"};

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

std::string_view without_sign(std::string_view text) {
  if (text.starts_with(unicode_minus)) return text.substr(unicode_minus.size());
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

/// Appends the digits of `1234`, `1,234,567` or, as India groups them, `12,34,567`.
bool append_ungrouped(std::string_view whole, std::string& out) {
  const std::size_t first = std::min(whole.find_first_not_of(decimal_digits), whole.size());
  out += whole.substr(0, first);
  if (first == whole.size()) return true;
  if (first == 0 || first > 3 || whole[0] == '0') return false;
  whole.remove_prefix(first);
  const std::string_view separator = whole.substr(0, whole.find_first_of(decimal_digits));
  if (std::ranges::find(group_separators, separator) == group_separators.end()) return false;
  std::size_t group = 0;
  while (whole.starts_with(separator)) {
    whole.remove_prefix(separator.size());
    group = std::min(whole.find_first_not_of(decimal_digits), whole.size());
    if (group != 2 && group != 3) return false;
    out += whole.substr(0, group);
    whole.remove_prefix(group);
  }
  return whole.empty() && group == 3;
}

std::optional<std::string> read_with_mark(std::string_view text, char mark) {
  const std::string_view digits = without_sign(text);
  std::string plain = digits.size() == text.size() || text[0] == '+' ? "" : "-";
  const std::size_t whole = std::min({digits.find(mark), digits.find_first_of("eE"), digits.size()});
  if (!append_ungrouped(digits.substr(0, whole), plain)) return std::nullopt;
  std::string_view rest = digits.substr(whole);
  if (rest.starts_with(mark)) {
    plain += '.';
    rest.remove_prefix(1);
  }
  if (rest.find_first_not_of("0123456789eE+-") != std::string_view::npos) return std::nullopt;
  return plain.append(rest);
}

/// A sign, a sign after its country's letters as in `US$`, a code such as `CHF`, or a usual abbreviation.
bool is_currency(std::string_view text) {
  constexpr std::array<std::string_view, 14> others{"$",  "£",   "¥",  "¢",  "฿",  "元",  "円",
                                                    "kr", "kr.", "zł", "Kč", "Rs", "Rs.", "Ft"};
  const std::size_t capitals = std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), text.size());
  if (capitals == 3 && text.size() == 3) return true;
  const std::string_view sign = capitals <= 3 ? text.substr(capitals) : text;
  // U+20A0 to U+20BF are the euro's, the rupee's and their like.
  const bool is_in_block =
      sign.size() == 3 && sign.starts_with("\xE2\x82") && static_cast<unsigned char>(sign[2]) >= 0xA0;
  return is_in_block || sign == "$" || std::ranges::find(others, text) != others.end();
}

}  // namespace

Amount split_amount(std::string_view text) {
  const bool in_brackets = text.starts_with('(') && text.ends_with(')');
  const std::string_view inner = in_brackets ? text.substr(1, text.size() - 2) : text;
  const std::string_view rest = without_sign(inner);
  const std::size_t last = rest.find_last_of(decimal_digits);
  if (last == std::string_view::npos) return {{}, std::string(text)};

  const std::string sign = std::string(in_brackets ? "-" : "").append(inner.substr(0, inner.size() - rest.size()));
  if (const std::string_view after = trimmed(rest.substr(last + 1)); is_currency(after)) {
    return {after, sign + std::string(rest.substr(0, last + 1))};
  }
  // The longest, so that the point of `Rs.5` is not taken for the number's.
  for (std::size_t end = std::min(rest.find_first_of(decimal_digits), most_currency_bytes); end > 0; --end) {
    if (const std::string_view before = trimmed(rest.substr(0, end)); is_currency(before)) {
      return {before, sign + std::string(trimmed(rest.substr(end)))};
    }
  }
  return {{}, std::string(text)};
}

std::optional<char> evident_decimal_mark(std::string_view text) {
  const bool by_point = read_with_mark(text, '.').has_value();
  if (by_point == read_with_mark(text, ',').has_value()) return std::nullopt;
  return by_point ? '.' : ',';
}

std::optional<std::string> plain_number(std::string_view text, DecimalMark decimal) {
  auto expected = read_with_mark(text, decimal.mark);
  if (!expected) return read_with_mark(text, other_mark(decimal.mark));
  const bool grouped = text.find(other_mark(decimal.mark)) != std::string_view::npos;
  if (grouped && !decimal.certain && !evident_decimal_mark(text)) return std::nullopt;
  return expected;
}

}  // namespace weir::detail::decoding
