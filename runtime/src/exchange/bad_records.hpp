// Sends bad records on their way: to the `rejected` output, past the job with a warning, or to its failure.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "job/job_context.hpp"
#include "job/side_outputs.hpp"
#include "weir/detail/in_hand.hpp"

namespace weir::detail {

/// Belongs to one task.
class BadRecords {
 public:
  /// `write` takes a row for the `rejected` output.
  BadRecords(JobContext& job, std::size_t lane, std::function<void(const Rows&)> write)
      : job_(job), lane_(lane), write_(std::move(write)) {}

  /// For one that could not be read, under the watermark of its partition.
  void report_unread(std::size_t input, RejectedRecord record, Time watermark);
  /// As `reject_record`, for the function of `node`.
  bool reject(const Node& node, const Meta& meta, Origin* origin, std::string json);
  /// How many that has rejected.
  [[nodiscard]] std::uint64_t rejected_by_functions() const { return rejected_by_functions_; }

  /// A record's file and line while its input is at hand, and otherwise what its stamp says.
  [[nodiscard]] std::string place_of(const Meta& meta, Origin* origin) const;

 private:
  /// A row that comes from no single input is skipped if any input's bad records are.
  [[nodiscard]] bool skips(std::size_t input) const;
  void report(const RejectedRow& row, std::size_t input, Time watermark);

  JobContext& job_;
  std::size_t lane_;
  std::function<void(const Rows&)> write_;
  std::uint64_t rejected_by_functions_ = 0;
};

/// Puts something in the thread's hand, and at its end puts back what was there.
class Handling {
 public:
  explicit Handling(const InHand& now) : hand_(in_hand()), before_(std::exchange(hand_, now)) {}
  Handling(const Handling&) = delete;
  Handling& operator=(const Handling&) = delete;
  ~Handling() { hand_ = before_; }

 private:
  InHand& hand_;
  InHand before_;
};

}  // namespace weir::detail
