// Reads the program's arguments.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "commands/commands.hpp"

namespace weir::cli {

using Command = std::variant<RunCommand, BenchCommand, JobsCommand, ExplainCommand, InspectCommand, SavepointCommand,
                             ExploreCommand, DemoCommand, NewCommand>;

/// `words` leaves out the program's name. None if it has answered `--help` or `--version`. Throws UsageError.
std::optional<Command> parse_command_line(const std::vector<std::string>& words);

}  // namespace weir::cli
