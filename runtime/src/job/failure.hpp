// How an exception on any thread ends the job.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "weir/detail/graph.hpp"
#include "weir/error.hpp"

namespace weir::detail {

/// Its message names the node at fault already, so the steps that it passes through leave it alone.
class NodeError : public Error {
 public:
  using Error::Error;
};

/// The text of the exception being handled.
std::string current_message();

/// Whether the exception being handled declares its record bad. With `any`, all do that a record can have caused.
bool is_bad_record(bool any);

/// `input`, `operator` or `output`.
const char* kind_in_messages(const Node& node);

/// Throws the exception being handled as a NodeError of `node`, unless it is one.
[[noreturn]] void fail_in(const Node& node);

/// Keeps the first failure. Thread-safe.
class Failure {
 public:
  void record_current();
  [[nodiscard]] bool happened() const { return happened_.load(std::memory_order_acquire); }
  void throw_if_any() const;

 private:
  std::once_flag once_;
  std::exception_ptr first_;
  std::atomic<bool> happened_ = false;
};

}  // namespace weir::detail
