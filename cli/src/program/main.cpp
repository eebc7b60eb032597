#include <exception>
#include <new>
#include <string>
#include <variant>

#include "console.hpp"
#include "process.hpp"
#include "program/command_line.hpp"
#include "weir/error.hpp"

namespace {

constexpr int exit_failed = 1;
constexpr int exit_wrong_usage = 2;

/// Whether it makes a `StopSignals`. Any other command is ended by a signal, since exiting 0 would pass it off as done.
bool stops_on_signal(const weir::cli::Command& command) {
  if (const auto* run = std::get_if<weir::cli::RunCommand>(&command)) return !run->check;
  return std::holds_alternative<weir::cli::BenchCommand>(command) ||
         std::holds_alternative<weir::cli::DemoCommand>(command) ||
         std::holds_alternative<weir::cli::ExploreCommand>(command);
}

// The loader calls this before the initialisers of the libraries, so that a signal waits through those too.
[[gnu::used, gnu::section(".preinit_array")]] void (*const hold_signals_first)(int, char**, char**) =
    [](int, char**, char**) { weir::cli::hold_stop_signals(); };

int report_failure(const std::string& message, int status) {
  weir::cli::standard_error().say("weir: " + message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    weir::cli::prepare_process();
    if (const auto command = weir::cli::parse_command_line({argv + 1, argv + argc})) {
      if (!stops_on_signal(*command)) weir::cli::release_stop_signals();
      std::visit([](const auto& chosen) { weir::cli::execute(chosen); }, *command);
    }
    return 0;
  } catch (const weir::UsageError& error) {
    return report_failure(error.what(), exit_wrong_usage);
  } catch (const std::bad_alloc&) {
    return report_failure("out of memory; --memory-limit names the operator whose state grows", exit_failed);
  } catch (const std::exception& error) {
    return report_failure(error.what(), exit_failed);
  } catch (...) {
    return report_failure("the job threw something that is not a std::exception", exit_failed);
  }
}
