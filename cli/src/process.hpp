// The process's own settings and signals.
#pragma once

#include <stop_token>
#include <thread>

namespace weir::cli {

/// Makes a closed pipe or a file-size limit fail the write rather than kill the process, and lifts the limit on open
/// files as far as it goes, since each input file is a partition.
void prepare_process();

/// While they are held, a SIGINT or SIGTERM waits for a `StopSignals`. Hold them before any thread is started, since
/// threads inherit the signal mask.
void hold_stop_signals();
/// Lets them end the process, and at once if one is waiting.
void release_stop_signals();

/// Turns the first SIGINT or SIGTERM, even one that came earlier, into a request to stop; a second ends the process at
/// once. The signals must be held. Make it before anything that may take long, so that the second can end that too.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();

  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::jthread listener_;
};

}  // namespace weir::cli
