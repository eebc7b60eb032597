#include "loader/trial_run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <exception>
#include <memory>
#include <system_error>

#include "weir/error.hpp"

namespace weir::cli {
namespace {

/// In memory that the child shares with its parent. It starts as zeros.
struct Verdict {
  bool returned;
  std::array<char, 4000> reason;
};

/// Set only in the child, where the handler of std::terminate has no other way to reach it.
Verdict* child_verdict = nullptr;

void record_fault(const std::string& reason) {
  auto& buffer = child_verdict->reason;
  buffer[reason.copy(buffer.data(), buffer.size() - 1)] = '\0';
}

[[noreturn]] void record_uncaught_exception() {
  try {
    if (const auto thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    record_fault(fmt::format("a static initialiser threw an exception: {}", error.what()));
  } catch (...) {
    record_fault("a static initialiser threw an exception");
  }
  _exit(1);
}

[[noreturn]] void act_as_child(const std::function<void(const ReportFault&)>& attempt, Verdict& verdict,
                               int messages) noexcept {
  child_verdict = &verdict;
  // SIGINT and SIGTERM stay held here, so nothing else would end an attempt that hangs.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  // Whatever the attempt reads or prints, it will again in the parent.
  const int nothing = open("/dev/null", O_RDWR);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(messages, STDERR_FILENO);
  std::set_terminate(record_uncaught_exception);
  attempt(record_fault);
  verdict.returned = true;
  _exit(0);
}

std::string describe_death(int status, int messages) {
  std::string reason = WIFSIGNALED(status)
                           ? fmt::format("it crashed while being loaded ({})", strsignal(WTERMSIG(status)))
                           : fmt::format("it ended the process while being loaded (status {})", WEXITSTATUS(status));
  reason += "; check its static initialisers, and that it was built for this weir and without a sanitizer";
  std::array<char, 1000> printed{};
  if (pread(messages, printed.data(), printed.size() - 1, 0) > 0) {
    reason += fmt::format(". It printed: {}", printed.data());
    if (reason.back() == '\n') reason.pop_back();
  }
  return reason;
}

[[noreturn]] void fail_to_fork() {
  throw Error("cannot start a process to try the plugin in: " + std::generic_category().message(errno));
}

}  // namespace

std::optional<std::string> run_in_child(const std::function<void(const ReportFault&)>& attempt) {
  void* shared = mmap(nullptr, sizeof(Verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) fail_to_fork();
  const auto unmap = [](Verdict* mapped) { munmap(mapped, sizeof(Verdict)); };
  const std::unique_ptr<Verdict, decltype(unmap)> verdict(static_cast<Verdict*>(shared), unmap);
  const int messages = memfd_create("messages", MFD_CLOEXEC);
  const auto close_messages = [](const int* descriptor) { close(*descriptor); };
  const std::unique_ptr<const int, decltype(close_messages)> closer(&messages, close_messages);

  const pid_t child = fork();
  if (child < 0) fail_to_fork();
  if (child == 0) act_as_child(attempt, *verdict, messages);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (verdict->reason.front() != '\0') return verdict->reason.data();
  if (verdict->returned) return std::nullopt;
  return describe_death(status, messages);
}

}  // namespace weir::cli
