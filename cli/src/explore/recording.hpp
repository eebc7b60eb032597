// A file's good records, parsed once and kept in order of arrival. Immutable, so threads may share it.
#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/execution.hpp"

namespace weir::cli {

class Recording {
 public:
  /// Reads the plan's one input, which has one partition, in place of running its operators.
  Recording(detail::Plan plan, const std::stop_token& stop);

  [[nodiscard]] std::size_t size() const { return arrivals_.size(); }
  [[nodiscard]] Time time(std::size_t index) const { return arrivals_[index].time; }
  /// Empty if the job has no key.
  [[nodiscard]] std::string_view key(std::size_t index) const;
  /// The watermark once `arrived` records have been read. The last of them ends the input.
  [[nodiscard]] Time watermark(std::size_t arrived, Duration delay) const;

  [[nodiscard]] std::uint64_t rejected() const { return rejected_; }
  /// The place and the cause of one bad record.
  [[nodiscard]] const std::string& rejection() const { return rejection_; }

  /// The first `count` records, and then the end. A record's `where` is its index. It borrows the recording.
  [[nodiscard]] std::shared_ptr<detail::Source> source(std::size_t count) const;

  /// Copies records into an array of the input's type.
  void copy(std::size_t first, std::size_t count, std::byte* to) const;

 private:
  struct Arrival {
    Time time;
    /// The watermark that it was read under, with no delay.
    Time newest_before;
    /// Its index in `records_`.
    std::uint64_t position = 0;
  };

  void keep(const void* record, const detail::Meta& meta);
  [[nodiscard]] const std::byte* record(std::size_t index) const;

  detail::Schema schema_;
  const detail::Field* key_field_ = nullptr;
  std::unique_ptr<detail::RecordBuffer> records_;
  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
  std::vector<Arrival> arrivals_;
  std::uint64_t rejected_ = 0;
  std::string rejection_;
};

}  // namespace weir::cli
