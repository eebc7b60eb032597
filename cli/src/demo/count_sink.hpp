// Hands one count of each window's row to a function.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "weir/detail/sink.hpp"

namespace weir::cli {

using CountHandler = std::function<void(Time window_end, std::uint64_t count)>;

/// `field` names a count. `handle` is called for each row in order, by one thread at a time and never by a worker.
std::shared_ptr<detail::Sink> make_count_sink(std::string field, CountHandler handle);

}  // namespace weir::cli
