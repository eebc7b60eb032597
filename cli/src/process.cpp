#include "process.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <functional>

namespace weir::cli {
namespace {

sigset_t stopping_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  release_stop_signals();
  std::raise(signal);
}

void listen_for_signals(const std::stop_token& done, std::stop_source& stop) {
  // timeout(1) and some supervisors signal the process and then its group, which is one request.
  constexpr std::chrono::milliseconds same_request{100};
  const sigset_t signals = stopping_signals();
  std::chrono::steady_clock::time_point first;
  for (int signal = 0; sigwait(&signals, &signal) == 0 && !done.stop_requested();) {
    if (!stop.stop_requested()) {
      first = std::chrono::steady_clock::now();
      stop.request_stop();
    } else if (std::chrono::steady_clock::now() - first > same_request) {
      die_of(signal);
    }
  }
}

}  // namespace

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < files.rlim_max) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

void hold_stop_signals() {
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void release_stop_signals() {
  const sigset_t signals = stopping_signals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

StopSignals::StopSignals() : listener_(listen_for_signals, std::ref(stop_)) {}

StopSignals::~StopSignals() {
  listener_.request_stop();
  // Wakes its sigwait. The signals stay blocked, so one that comes now cannot cut the summary short.
  pthread_kill(listener_.native_handle(), SIGINT);
}

}  // namespace weir::cli
