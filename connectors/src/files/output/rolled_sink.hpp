// A file output with the option `roll`.
#pragma once

#include <memory>
#include <string>

#include "weir/detail/sink.hpp"
#include "weir/internal/connector_registry.hpp"
#include "weir/internal/formats.hpp"

namespace weir::detail {

/// `period` is a positive number of whole seconds.
std::unique_ptr<Sink> make_rolled_sink(std::string path, Format format, Duration period, SinkFiles files);

}  // namespace weir::detail
