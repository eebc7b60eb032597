#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "monitoring/metrics.hpp"
#include "weir/detail/plugin.hpp"

namespace weir::detail {
namespace {

double clock_seconds(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

const double process_start_seconds = clock_seconds(CLOCK_REALTIME);

void add_memory(MetricSet& metrics) {
  std::ifstream file("/proc/self/statm");
  std::int64_t mapped_pages = 0;
  std::int64_t resident_pages = 0;
  if (!(file >> mapped_pages >> resident_pages)) return;
  const std::int64_t page_bytes = sysconf(_SC_PAGESIZE);
  metrics.gauge("process_resident_memory_bytes", "Memory in RAM.", resident_pages * page_bytes);
  metrics.gauge("process_virtual_memory_bytes", "Address space in use.", mapped_pages * page_bytes);
}

void add_descriptors(MetricSet& metrics) {
  std::error_code failure;
  const std::filesystem::directory_iterator open_files("/proc/self/fd", failure);
  // The listing has a descriptor of its own.
  if (!failure) metrics.gauge("process_open_fds", "Open file descriptors.", std::distance(open_files, {}) - 1);
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    metrics.gauge("process_max_fds", "The limit on open file descriptors.", limit.rlim_cur);
  }
}

}  // namespace

void add_process_metrics(MetricSet& metrics) {
  metrics.label({{"version", WEIR_WEB_VERSION}, {"abi", std::to_string(abi_version)}, {"compiler", __VERSION__}});
  metrics.gauge("weir_build_info", "Always 1; the labels describe the program.", 1);
  metrics.label({});
  metrics.counter("process_cpu_seconds_total", "User and system CPU time.", clock_seconds(CLOCK_PROCESS_CPUTIME_ID));
  metrics.gauge("process_start_time_seconds", "When the process started, in Unix time.", process_start_seconds);
  add_memory(metrics);
  add_descriptors(metrics);
}

}  // namespace weir::detail
