// The runtime's side of `weir::Log`.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "weir/detail/nested_type.hpp"

namespace weir::detail {

/// Lets a burst of lines through, and then a few each second. Thread-safe, but for `send_to`.
class JobLog {
 public:
  using Output = std::function<void(const std::string& line)>;

  /// It writes to standard error.
  explicit JobLog(std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Before the job runs.
  void send_to(Output output) { output_ = std::move(output); }

  /// Whether a line may be written now. If not, it is counted as left out.
  bool admit();
  void write(std::string_view text);
  /// Says how many lines have been left out since it last said so, if any.
  void report_left_out();

  /// Appends a plain value as text, and any other as JSON.
  static void append(PartType type, const void* value, std::string& out);

 private:
  std::string name_;
  Output output_;
  /// A token bucket, kept as the time at which it would be full again.
  std::atomic<std::chrono::steady_clock::time_point> full_at_;
  std::atomic<std::uint64_t> left_out_ = 0;
};

}  // namespace weir::detail
