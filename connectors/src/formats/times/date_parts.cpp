// The calendar's arithmetic for days of the year and for the three ways to number weeks.
#include "formats/times/time_pattern.hpp"

namespace weir::detail::decoding {
namespace {

namespace chrono = std::chrono;

chrono::sys_days new_year_of(chrono::year year) { return year / chrono::January / 1; }
chrono::year year_of(chrono::sys_days date) { return chrono::year_month_day(date).year(); }
chrono::weekday weekday_numbered(int number) { return chrono::weekday(static_cast<unsigned>(number)); }

/// An ISO week belongs to the year of its Thursday.
chrono::sys_days thursday_of(chrono::sys_days date) {
  return date - (chrono::weekday(date) - chrono::Monday) + chrono::days(3);
}

/// Week 1 starts on the year's first `start`.
int week_of(chrono::sys_days date, chrono::weekday start) {
  return static_cast<int>(
      (date - new_year_of(year_of(date)) + chrono::days(7) - (chrono::weekday(date) - start)).count() / 7);
}

}  // namespace

std::optional<chrono::sys_days> DateParts::date_in(chrono::year in_year) const {
  const auto in_week = [&](chrono::sys_days first_week, int week, chrono::weekday start) {
    return first_week + chrono::weeks(week - 1) + ((weekday ? weekday_numbered(*weekday) : start) - start);
  };
  const bool has_day = month && day;
  if (!has_day && day_of_year) {
    const chrono::sys_days date = new_year_of(in_year) + chrono::days(*day_of_year - 1);
    return year_of(date) == in_year ? std::optional(date) : std::nullopt;
  }
  if (!has_day && iso_week) {
    if (iso_year) in_year = chrono::year(*iso_year);
    const chrono::sys_days first_week = thursday_of(new_year_of(in_year) + chrono::days(3)) - chrono::days(3);
    const chrono::sys_days date = in_week(first_week, *iso_week, chrono::Monday);
    return year_of(thursday_of(date)) == in_year ? std::optional(date) : std::nullopt;
  }
  if (!has_day && (sunday_week || monday_week)) {
    const chrono::weekday start = sunday_week ? chrono::Sunday : chrono::Monday;
    return in_week(in_year / chrono::January / start[1], sunday_week ? *sunday_week : *monday_week, start);
  }
  const chrono::year_month_day date = in_year / month.value_or(1) / day.value_or(1);
  return date.ok() ? std::optional(chrono::sys_days(date)) : std::nullopt;
}

bool DateParts::agree_with(chrono::sys_days date) const {
  const auto fits = [](std::optional<int> part, const auto& actual) { return !part || *part == actual(); };
  const auto days_into_year = [](chrono::sys_days one) { return (one - new_year_of(year_of(one))).count(); };
  return (!weekday || weekday_numbered(*weekday) == chrono::weekday(date)) &&
         fits(day_of_year, [&] { return days_into_year(date) + 1; }) &&
         fits(iso_year, [&] { return static_cast<int>(year_of(thursday_of(date))); }) &&
         fits(iso_week, [&] { return days_into_year(thursday_of(date)) / 7 + 1; }) &&
         fits(sunday_week, [&] { return week_of(date, chrono::Sunday); }) &&
         fits(monday_week, [&] { return week_of(date, chrono::Monday); });
}

}  // namespace weir::detail::decoding
