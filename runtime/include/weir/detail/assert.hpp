// Checks of weir's own invariants, which stay on in a release. Safe on any thread.
#pragma once

namespace weir::detail {

/// Throws `weir::Error`, so the job fails before a checkpoint or an output can hold what has gone wrong.
[[noreturn]] void fail_assertion(const char* invariant, const char* file, unsigned line);

/// `invariant` says what is always true. It is for weir's own mistakes, never for bad input.
[[gnu::always_inline]] inline void assert_that(bool holds, const char* invariant, const char* file = __builtin_FILE(),
                                               unsigned line = __builtin_LINE()) {
  if (!holds) [[unlikely]] {
    fail_assertion(invariant, file, line);
  }
}

}  // namespace weir::detail
