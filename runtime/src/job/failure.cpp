#include "job/failure.hpp"

#include <fmt/format.h>

#include "weir/detail/stage.hpp"

namespace weir::detail {
namespace {

[[noreturn]] void fail_with_suffix(const std::string& place) {
  try {
    throw;
  } catch (const NodeError&) {
    throw;
  } catch (const BadRecord& bad) {
    throw Error(fmt::format("{} (at {}); only a stateless step or a process's function for records can declare one bad",
                            bad.what(), place));
  } catch (...) {
    throw Error(fmt::format("{} (at {})", current_message(), place));
  }
}

}  // namespace

std::string current_message() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return "out of memory";
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is no std::exception";
  }
}

bool is_bad_record(bool any) {
  try {
    throw;
  } catch (const BadRecord&) {
    return true;
  } catch (const NodeError&) {
    return false;  // It comes from further downstream.
  } catch (const std::bad_alloc&) {
    return false;
  } catch (...) {
    return any;
  }
}

const char* kind_in_messages(const Node& node) {
  return node.kind == NodeKind::input ? "input" : node.kind == NodeKind::output ? "output" : "operator";
}

void fail_at(Time event_time) { fail_with_suffix("event time " + format_time(event_time)); }

void fail_at(const Batch& batch, std::size_t index) {
  if (batch.origin == nullptr) fail_at(batch.meta()[index].time);
  fail_with_suffix(batch.origin->where(batch.meta()[index].stamp.place));
}

void fail_in(const Node& node) {
  try {
    throw;
  } catch (const NodeError&) {
    throw;
  } catch (...) {
    const bool may_be_poison = node.kind == NodeKind::step && is_bad_record(true);
    throw NodeError(fmt::format("{} '{}': {}{}", kind_in_messages(node), node.name, current_message(),
                                may_be_poison ? "\nTo treat such records as bad ones, add --reject-exceptions." : ""));
  }
}

void Failure::record_current() {
  std::call_once(once_, [&] {
    try {
      throw;
    } catch (const Error&) {
      first_ = std::current_exception();
    } catch (...) {
      first_ = std::make_exception_ptr(Error(current_message()));
    }
    happened_.store(true, std::memory_order_release);
  });
}

void Failure::throw_if_any() const {
  if (happened()) std::rethrow_exception(first_);
}

}  // namespace weir::detail
