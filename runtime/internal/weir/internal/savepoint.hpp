// Copies a checkpoint into a folder that belongs to the user.
#pragma once

#include <functional>
#include <string>

#include "weir/internal/file_system.hpp"

namespace weir::detail {

/// Safe beside the running job. While that has yet to commit the checkpoint's rows, `wait` is called to let some time
/// pass, and returns false to give up. Throws Error, naming any output that still lacks rows.
void take_savepoint(FileSystem& files, const std::string& directory, const std::string& target,
                    const std::function<bool()>& wait);

}  // namespace weir::detail
