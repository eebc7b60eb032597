// What `weir explore` shows when it is given no file. Pure functions.
#pragma once

#include <string>

#include "weir/detail/graph.hpp"

namespace weir::cli {

/// Eight minutes of ticket sales in five cities, as CSV in order of arrival. The same every time.
std::string sample_sales_csv();

/// The parameters of the `window` job that suit it.
detail::Settings sample_sales_params();

}  // namespace weir::cli
