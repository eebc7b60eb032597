// Times as the manual writes them.
#pragma once

#include <cstdint>
#include <string>

#include "weir/internal/value_text.hpp"

namespace weir::detail::sql {

/// One for each column, where a window's bounds repeat from row to row. Belongs to one thread.
class TimeText {
 public:
  /// Valid until the next call.
  const std::string& of(std::int64_t microseconds) {
    const Time time{Duration{microseconds}};
    if (text_.empty() || time != time_) {
      time_ = time;
      text_.clear();
      append_time(time, text_);
    }
    return text_;
  }

 private:
  Time time_;
  std::string text_;
};

}  // namespace weir::detail::sql
