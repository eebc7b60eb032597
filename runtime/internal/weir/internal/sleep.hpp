// A sleep that a request to stop cuts short.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

namespace weir::detail {

/// Returns false if a stop has been requested.
template <class Rep, class Period>
bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::duration<Rep, Period> time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace weir::detail
