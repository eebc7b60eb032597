// A job's own lines for standard error. A log is a handle: copy it into a function, and call it from any thread.
// Lines are no part of the job's results: they come in no fixed order, and again for records that a restart reads
// again.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "weir/detail/job_log.hpp"
#include "weir/detail/nested_type_of.hpp"
#include "weir/detail/storable.hpp"

namespace weir {

class Log {
 public:
  explicit Log(std::shared_ptr<detail::JobLog> log) : log_(std::move(log)) {}

  /// Writes the parts as one line. Each is text, or anything that a row may hold, such as a number or a record. After a
  /// burst of 100 lines a log writes ten a second, and only counts the rest.
  template <class... Parts>
  void operator()(const Parts&... parts) const {
    if (!log_->admit()) return;
    std::string line;
    (append(parts, line), ...);
    log_->write(line);
  }

 private:
  template <class Part>
  static void append(const Part& part, std::string& line) {
    if constexpr (std::is_convertible_v<const Part&, std::string_view> || std::is_same_v<Part, char>) {
      line += part;
    } else if constexpr (detail::is_storable<Part>()) {
      detail::JobLog::append(detail::part_type_of<Part>(), &part, line);
    } else {
      static_assert(detail::never<Part>, "weir: a log takes text, numbers, times, and structs that have a WEIR_RECORD");
    }
  }

  std::shared_ptr<detail::JobLog> log_;
};

}  // namespace weir
