// Gives a thread a stack for signal handlers, so that a handler can still report that its own stack has overflowed.
#pragma once

#include <csignal>
#include <memory>

namespace weir::detail {

/// For the thread that makes it, until it is destroyed. A thread that has such a stack already keeps that one.
class SignalStack {
 public:
  SignalStack() {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    memory_ = std::make_unique_for_overwrite<char[]>(bytes);
    stack = {.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = bytes};
    sigaltstack(&stack, nullptr);
  }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (memory_) sigaltstack(&none, nullptr);
  }

 private:
  static constexpr std::size_t bytes = 64 << 10;

  std::unique_ptr<char[]> memory_;
};

}  // namespace weir::detail
