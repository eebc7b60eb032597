// The patterns that a message may offer for a time that was refused.
#include <algorithm>

#include "formats/times/time_pattern.hpp"

namespace weir::detail::decoding {
namespace {

std::vector<TimePattern> make_common_patterns() {
  std::vector<TimePattern> patterns;
  for (const char* date :
       {"%d/%m/%Y", "%m/%d/%Y",  "%d.%m.%Y", "%d-%m-%Y",     "%m-%d-%Y",    "%d/%m/%y",      "%m/%d/%y",
        "%d.%m.%y", "%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d",     "%d %b %Y",    "%d-%b-%Y",      "%d-%b-%y",
        "%d/%b/%Y", "%b %d, %Y", "%b %d %Y", "%a, %d %b %Y", "%a %d %b %Y", "%a, %b %d, %Y", "%b %d"}) {
    patterns.emplace_back(date);
    for (const char* between : {" ", ", "}) {
      for (const char* clock : {"%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S %z", "%H:%M:%S %Z"}) {
        patterns.emplace_back(std::string(date) + between + clock);
      }
    }
  }
  for (const char* whole :
       {"%d/%b/%Y:%H:%M:%S %z", "[%d/%b/%Y:%H:%M:%S %z]", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y",
        "%a %b %d %H:%M:%S %Z %Y", "%a %b %d %Y %H:%M:%S GMT%z", "%Y:%m:%d %H:%M:%S", "%Y-%m-%d_%H-%M-%S",
        "%Y-%m-%d-%H.%M.%S", "%Y%m%d %H:%M:%S", "%Y%m%d_%H%M%S", "%Y%m%d-%H%M%S", "%m%d %H:%M:%S", "%H:%M", "%H:%M:%S",
        "%I:%M %p", "%I:%M:%S %p"}) {
    patterns.emplace_back(whole);
  }
  return patterns;
}

/// Digits alone fit a pattern only at its full length, and with a year that is likely.
std::string_view pattern_of_digits(std::string_view digits) {
  if (!digits.starts_with("19") && !digits.starts_with("20")) return {};
  if (digits.size() == 17) return "%Y%m%d%H%M%S%L";
  const bool has_whole_items = digits.size() >= 8 && digits.size() <= 14 && digits.size() % 2 == 0;
  return has_whole_items ? std::string_view("%Y%m%d%H%M%S").substr(0, digits.size() - 2) : std::string_view();
}

}  // namespace

std::vector<std::string> patterns_that_fit(std::string_view text) {
  std::vector<std::string> found;
  const auto try_pattern = [&](const TimePattern& pattern) {
    const auto parts = pattern.read(text);
    if (!parts || !parts->date.date_in(std::chrono::year(parts->date.year.value_or(2000)))) return;
    // `%Z` takes any word, so it is offered only where nothing more exact fits.
    if (!pattern.has("Z") || found.empty()) found.push_back(pattern.text());
  };
  if (text.find_first_not_of("0123456789") == std::string_view::npos) {
    if (const std::string_view pattern = pattern_of_digits(text); !pattern.empty()) try_pattern(TimePattern(pattern));
    return found;
  }
  static const std::vector<TimePattern> common = make_common_patterns();
  std::ranges::for_each(common, try_pattern);
  return found;
}

}  // namespace weir::detail::decoding
