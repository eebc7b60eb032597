#include "files/input/read_ahead.hpp"

#include <array>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace weir::detail::decoding {

/// Holds one of the owner's places for a thread until it is destroyed.
class ReadAhead::Stream final : public ByteStream {
 public:
  Stream(ReadAhead& owner, Lookahead text, std::function<void()> wake)
      : owner_(owner), text_(std::move(text)), wake_(std::move(wake)) {
    try {
      thread_ = std::jthread([this](const std::stop_token& stop) { fill_blocks(stop); });
    } catch (const std::system_error&) {
      // The process may have no more threads, so `read` does the work itself.
    }
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  ~Stream() override {
    thread_ = {};
    --owner_.threads_;
  }

  Fetched read(std::span<char> into) override {
    if (!thread_.joinable()) return text_.read(into);
    std::size_t copied = 0;
    while (copied < into.size()) {
      if (unread_.empty()) {
        const Poll poll = next_block(copied == 0);
        if (poll != Poll::records) return copied == 0 ? Fetched{.poll = poll} : Fetched{.bytes = copied};
      }
      const std::size_t count = unread_.copy(into.data() + copied, into.size() - copied);
      unread_.remove_prefix(count);
      copied += count;
    }
    return {.bytes = copied};
  }

 private:
  static constexpr std::size_t block_bytes = 256 << 10;
  static constexpr std::size_t block_count = 3;

  /// Gives back the block in hand, and takes the next. A failure is thrown only once all before it has been read.
  Poll next_block(bool may_throw) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(given_back_, taken_) != taken_) room_.notify_one();
    if (taken_ < filled_) {
      unread_ = blocks_[taken_++ % block_count];
      return Poll::records;
    }
    if (failure_ && may_throw) std::rethrow_exception(failure_);
    reader_waits_ = !ended_;
    return ended_ ? Poll::ended : Poll::waiting;
  }

  void fill_blocks(const std::stop_token& stop) {
    // The cores only tune speed, so a refusal is no error.
    if (owner_.cores_) ::sched_setaffinity(0, sizeof(cpu_set_t), &*owner_.cores_);
    for (bool more = true; more;) {
      std::unique_lock lock(mutex_);
      if (!room_.wait(lock, stop, [this] { return filled_ - given_back_ < block_count; })) return;
      std::string& block = blocks_[filled_ % block_count];
      lock.unlock();

      std::exception_ptr failure;
      try {
        block.resize(block_bytes);
        block.resize(text_.read(block).bytes);
      } catch (...) {
        failure = std::current_exception();
      }
      more = !failure && !block.empty();

      lock.lock();
      if (more) ++filled_;
      ended_ = !more;
      failure_ = std::move(failure);
      const bool wakes = std::exchange(reader_waits_, false);
      lock.unlock();
      if (wakes && wake_) wake_();
    }
  }

  ReadAhead& owner_;
  /// Only the thread uses it, if there is one.
  Lookahead text_;
  std::function<void()> wake_;
  /// A ring. Those from `given_back_` up to `filled_` are the reader's, and the rest are the thread's.
  std::array<std::string, block_count> blocks_;
  /// The rest of the block that the reader has in hand.
  std::string_view unread_;

  std::mutex mutex_;
  std::condition_variable_any room_;
  /// Counts of blocks.
  std::size_t filled_ = 0;
  std::size_t taken_ = 0;
  std::size_t given_back_ = 0;
  bool ended_ = false;
  bool reader_waits_ = false;
  std::exception_ptr failure_;

  std::jthread thread_;
};

ReadAhead::ReadAhead() {
  if (::sched_getaffinity(0, sizeof(cpu_set_t), &cores_.emplace()) != 0) cores_.reset();
}

bool ReadAhead::try_to_start(Lookahead& text, const std::function<void()>& wake) {
  for (std::size_t threads = threads_.load(); threads < most_threads;) {
    if (!threads_.compare_exchange_weak(threads, threads + 1)) continue;
    text = Lookahead(std::make_unique<Stream>(*this, std::move(text), wake));
    return true;
  }
  return false;
}

}  // namespace weir::detail::decoding
