#include "threads/resting_workers.hpp"

#include <bit>

namespace weir::detail {
namespace {

constexpr std::size_t workers_a_word = 64;

std::uint64_t bit_of_worker(std::size_t worker) { return std::uint64_t{1} << worker % workers_a_word; }

}  // namespace

RestingWorkers::RestingWorkers(std::span<TaskLoop* const> workers)
    : workers_(workers.begin(), workers.end()),
      resting_((workers.size() + workers_a_word - 1) / workers_a_word),
      alarms_set_(workers.size(), Uptime::min()) {}

// Both read before they write, since most calls change nothing and a write takes the cache line from every reader.
void RestingWorkers::add(std::size_t worker) {
  std::atomic<std::uint64_t>& word = resting_[worker / workers_a_word];
  if ((word.load() & bit_of_worker(worker)) == 0) word.fetch_or(bit_of_worker(worker));
}

void RestingWorkers::remove(std::size_t worker) {
  std::atomic<std::uint64_t>& word = resting_[worker / workers_a_word];
  if ((word.load() & bit_of_worker(worker)) != 0) word.fetch_and(~bit_of_worker(worker));
}

void RestingWorkers::wake_one() {
  for (std::size_t index = 0; index < resting_.size(); ++index) {
    for (std::uint64_t word = resting_[index].load(); word != 0;) {
      if (!resting_[index].compare_exchange_weak(word, word & (word - 1))) continue;
      workers_[index * workers_a_word + static_cast<std::size_t>(std::countr_zero(word))]->wake();
      return;
    }
  }
}

Uptime RestingWorkers::deadline(std::size_t worker, Uptime now, Uptime due) {
  const Uptime alarm = alarm_.load();
  if (now < alarm && alarm <= due) return alarms_set_[worker] == alarm ? alarm : Uptime::max();
  alarms_set_[worker] = due;
  alarm_.store(due);
  return due;
}

}  // namespace weir::detail
