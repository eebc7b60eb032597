// What every task of a job has in common.
#pragma once

#include <algorithm>

#include "job/job_context.hpp"

namespace weir::detail {

/// A task whose exceptions end the job.
class JobTask : public Task {
 public:
  explicit JobTask(JobContext& job) : job_(job) {}

  Outcome step() noexcept final {
    if (job_.control.failure().happened()) return Outcome::done;
    deadline_ = Uptime::max();
    try {
      return work();
    } catch (...) {
      job_.control.fail();
      return Outcome::done;
    }
  }
  [[nodiscard]] Uptime deadline() const final { return deadline_; }

 protected:
  virtual Outcome work() = 0;
  [[nodiscard]] JobContext& job() const { return job_; }
  /// Asks for another step by then, should this one turn out idle.
  void wake_by(Uptime time) { deadline_ = std::min(deadline_, time); }

 private:
  JobContext& job_;
  Uptime deadline_ = Uptime::max();
};

}  // namespace weir::detail
