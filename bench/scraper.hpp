// Plays Prometheus to a running job.
#pragma once

#include <cstdint>
#include <string>
#include <thread>

namespace weir::bench {

/// Fetches the metrics of the job at `url`, which is on loopback, until the thread is destroyed. `scrapes` counts the
/// pages that held the job's figures, and may be read after that.
std::jthread scrape_ten_times_a_second(const std::string& url, std::uint64_t& scrapes);

}  // namespace weir::bench
