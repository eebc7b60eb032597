#include "weir/internal/parallel.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <exception>
#include <mutex>

#include "threads/thread_sanitizer.hpp"
#include "weir/internal/task.hpp"

namespace weir::detail {

void for_each_in_parallel(std::size_t count, std::size_t grain, const std::function<void(std::size_t)>& work) {
  std::mutex mutex;
  std::size_t first_failed = count;
  std::exception_ptr failure;
  const auto run = [&](const tbb::blocked_range<std::size_t>& range) {
    std::size_t index = range.begin();
    try {
      for (; index < range.end(); ++index) work(index);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      failure = std::current_exception();
    }
  };
  const tbb::blocked_range<std::size_t> all(0, count, std::max<std::size_t>(grain, 1));
  if (count <= grain || under_thread_sanitizer) {
    run(all);
  } else {
    tbb::task_arena(static_cast<int>(usable_cores())).execute([&] { tbb::parallel_for(all, run); });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace weir::detail
