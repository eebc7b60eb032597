// Reads a time in any spelling that an input may have. Immutable, so threads may share it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/iso_time_reader.hpp"
#include "formats/number_text.hpp"
#include "weir/internal/formats.hpp"
#include "weir/time.hpp"

namespace weir::detail {

class TimeReader {
 public:
  explicit TimeReader(PortOptions& options);
  ~TimeReader();

  /// `text` has no spaces around it.
  [[nodiscard]] std::optional<Time> read(std::string_view text) const;

  /// The part of `read` that is worth inlining: whole seconds, milliseconds or microseconds, told apart by size.
  [[gnu::always_inline]] bool read_epoch(std::string_view text, Time& time) const {
    const std::uint64_t number = decoding::read_digits(text);
    if (!by_size_ || number < smallest_seconds || number == decoding::not_digits) return false;
    time = Time(Duration(static_cast<std::int64_t>(number) * microseconds_in_unit_of(number)));
    return true;
  }

  /// The same for the usual spellings of ISO 8601. `iso` is the calling thread's.
  [[gnu::always_inline]] bool read_usual_iso(std::string_view text, decoding::IsoTimeReader& iso, Time& time) const {
    WrittenTime written;
    if (pattern_ || !iso.read(text, written)) return false;
    time = written.has_zone || !zone_ ? written.time : in_zone(written.time);
    return is_event_time(time);
  }

  /// What should have stood in place of `text`, which `read` refused.
  [[nodiscard]] std::string expectation(std::string_view text) const;

 private:
  static constexpr std::uint64_t smallest_seconds = 100'000'000;
  static constexpr std::uint64_t smallest_milliseconds = smallest_seconds * 1000;
  static constexpr std::uint64_t smallest_microseconds = smallest_milliseconds * 1000;
  static constexpr std::uint64_t smallest_nanoseconds = smallest_microseconds * 1000;

  static std::int64_t microseconds_in_unit_of(std::uint64_t number) {
    return number < smallest_milliseconds ? 1'000'000 : number < smallest_microseconds ? 1000 : 1;
  }

  [[nodiscard]] std::optional<Time> read_number(std::string_view text) const;
  [[nodiscard]] std::optional<Time> read_iso(std::string_view text) const;
  /// When the clocks of the option `zone` show what those of UTC show at `reading`.
  [[nodiscard]] Time in_zone(Time reading) const;
  [[nodiscard]] std::optional<Time> read_pattern(std::string_view text) const;

  struct Zone;
  std::string port_;
  /// 0 without `time_unit`.
  std::int64_t nanoseconds_in_unit_ = 0;
  std::optional<std::string> pattern_;
  std::string abseil_pattern_;
  /// Null for UTC.
  std::unique_ptr<const Zone> zone_;
  bool by_size_ = false;
};

}  // namespace weir::detail
