// Names the operator and the record when a job's code crashes the process.
#pragma once

namespace weir::cli {

/// From now on a fatal signal is reported on standard error, and then takes the course that it would have taken.
void report_crashes();

}  // namespace weir::cli
