// Whatever is read as a time is in range and reads back from its written form, and the fast path agrees.
#include "formats/time_reader.hpp"
#include "fuzz/fuzzing.hpp"

namespace {

weir::detail::TimeReader time_reader(std::map<std::string, std::string> values) {
  weir::detail::PortOptions options("events", std::move(values));
  return weir::detail::TimeReader(options);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weir;
  static const std::array readers{time_reader({}), time_reader({{"time_unit", "s"}, {"zone", "America/New_York"}}),
                                  time_reader({{"time_format", "%d/%m/%Y %T %z"}})};
  const std::string_view text = test::fuzzed_text(data, size);
  for (const detail::TimeReader& reader : readers) {
    const auto time = reader.read(text);
    test::require(time ? parse_time(format_time(*time)) == time : !reader.expectation(text).empty(), "it reads back");
    Time fast;
    test::require(!reader.read_epoch(text, fast) || time == fast, "the fast path agrees");
    static detail::decoding::IsoTimeReader iso;
    test::require(!reader.read_usual_iso(text, iso, fast) || time == fast, "the fast path for ISO times agrees");
  }
  return 0;
}
