#include "crash_report.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <initializer_list>
#include <string_view>

#include "weir/internal/in_hand_report.hpp"

namespace weir::cli {
namespace {

struct FatalSignal {
  int number;
  std::string_view name;
  struct sigaction before{};
};

std::array<FatalSignal, 6> fatal_signals{{{SIGSEGV, "a segmentation fault"},
                                          {SIGBUS, "a bus error"},
                                          {SIGFPE, "an arithmetic fault, such as a division by zero"},
                                          {SIGILL, "an illegal instruction"},
                                          {SIGTRAP, "a trap"},
                                          {SIGABRT, "an abort"}}};

void write_unbuffered(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (write(STDERR_FILENO, part.data(), part.size()) < 0) return;
  }
}

void on_fatal_signal(int number) {
  std::string_view cause;
  for (const FatalSignal& signal : fatal_signals) {
    sigaction(signal.number, &signal.before, nullptr);
    if (signal.number == number) cause = signal.name;
  }
  if (const auto [kind, name] = detail::node_in_hand(); !name.empty()) {
    write_unbuffered({"weir: ", kind, " '", name, "' crashed with ", cause, "\n"});
    // Finding the place allocates, and the heap may be locked or broken. So it comes last, and has a time limit.
    alarm(5);
    if (const std::string place = detail::place_in_hand(); !place.empty())
      write_unbuffered({"weir: it was handling ", place, "\n"});
    alarm(0);
  }
  std::raise(number);
}

}  // namespace

void report_crashes() {
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = SA_ONSTACK;
  for (FatalSignal& signal : fatal_signals) sigaction(signal.number, &action, &signal.before);
}

}  // namespace weir::cli
