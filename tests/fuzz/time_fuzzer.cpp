// Whatever is read as a time or a duration is in range and reads back from its written form, and the fast paths agree.
// What comes before a line end is a pattern of its own.
#include "formats/times/time_reader.hpp"
#include "fuzz/fuzzing.hpp"

namespace {

using weir::detail::decoding::TimeReader;

TimeReader time_reader(std::map<std::string, std::string> values) {
  weir::detail::PortOptions options("events", std::move(values));
  return {options, false};
}

void check(const TimeReader& reader, std::string_view text) {
  using namespace weir;
  const auto read = reader.read(text);
  test::require(read ? parse_time(format_time(read->time)) == read->time : !reader.expectation(text).empty(),
                "it reads back");
  test::require(!read || !read->doubt || !reader.explain(text, *read).empty(), "a doubt is explained");
  Time fast;
  test::require(!reader.read_epoch(text, fast) || (read && read->time == fast), "the fast path agrees");
  static detail::decoding::IsoTimeReader iso;
  test::require(!reader.read_usual_iso(text, iso, fast) || (read && read->time == fast && !read->doubt),
                "the fast path for ISO times agrees");
}

void check_duration(std::string_view text) {
  using namespace weir;
  const auto duration = parse_duration(text);
  if (!duration) return;
  test::require(std::chrono::abs(*duration) <= std::chrono::years(10'000), "a duration is in range");
  test::require(parse_duration(format_duration(*duration)) == duration, "a duration reads back");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  static const std::array readers{time_reader({}), time_reader({{"time_unit", "s"}, {"zone", "America/New_York"}}),
                                  time_reader({{"time_unit", "excel"}}),
                                  time_reader({{"time_format", "%d/%m/%Y %T %Z"}, {"zone", "Europe/Rome"}})};
  const std::string_view text = weir::test::fuzzed_text(data + 1, size - 1);
  const std::size_t end = text.find('\n');
  if (end == std::string_view::npos) {
    check_duration(text);
    check(readers[data[0] % readers.size()], text);
    return 0;
  }
  std::map<std::string, std::string> options{{"time_format", std::string(text.substr(0, end))},
                                             {"zone", "Europe/Rome"}};
  if (data[0] % 2 == 0) options["time_base"] = "2026-03-14";
  if (weir::detail::decoding::TimePattern(options["time_format"]).fault().empty())
    check(time_reader(options), text.substr(end + 1));
  return 0;
}
