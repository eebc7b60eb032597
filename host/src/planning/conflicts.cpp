#include "planning/conflicts.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "weir/error.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail::planning {
namespace {

/// Also follows a last link whose target does not exist yet, as creating the file would.
std::filesystem::path resolve_path(const std::string& address) {
  constexpr int most_links = 40;
  std::error_code ignored;
  auto path = std::filesystem::absolute(address, ignored);
  for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  const auto resolved = std::filesystem::weakly_canonical(path, ignored);
  return resolved.empty() ? path : resolved;
}

bool pattern_covers(const std::string& pattern, const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(pattern, ignored)) {
    return fnmatch(resolve_path(pattern).c_str(), file.c_str(), FNM_PATHNAME | FNM_PERIOD) == 0;
  }
  constexpr std::array data_extensions{".csv", ".tsv", ".jsonl", ".ndjson"};
  return std::filesystem::equivalent(pattern, file.parent_path(), ignored) &&
         std::ranges::find(data_extensions, file.extension().string()) != data_extensions.end();
}

}  // namespace

std::optional<Conflicts::Identity> Conflicts::identify(const std::string& address, int standard_descriptor) {
  struct stat facts{};
  if (address == standard_stream) {
    if (fstat(standard_descriptor, &facts) != 0) return std::nullopt;
  } else if (stat(address.c_str(), &facts) != 0) {
    return Identity{.path = resolve_path(address)};
  }
  // Terminals, sockets and /dev/null can be shared.
  if (!S_ISREG(facts.st_mode) && !S_ISFIFO(facts.st_mode)) return std::nullopt;
  return Identity{.device = facts.st_dev, .inode = facts.st_ino, .is_pipe = S_ISFIFO(facts.st_mode)};
}

void Conflicts::read(const std::string& who, const Resource& resource, bool listed_again) {
  if (resource.kind == Resource::Kind::file) {
    read_files(who, resource.name, listed_again);
  } else if (resource.kind == Resource::Kind::table) {
    tables_read_.emplace(resource.name, who);
  } else if (const auto identity = identify(resource.name, -1)) {
    read_.emplace(*identity, Claim{who, resource.name, true});
  }
}

void Conflicts::read_files(const std::string& who, const std::string& address, bool listed_again) {
  if (address == standard_stream) {
    if (standard_input_) {
      throw UsageError(fmt::format("standard input can be read only once, but both {} and {} are bound to it",
                                   *standard_input_, who));
    }
    standard_input_ = who;
  } else if (listed_again) {
    patterns_.push_back({who, address});
  }
  std::vector<std::string> files{address};
  try {
    files = expand_file_addresses(files);
  } catch (const Error&) {
    // The source reports a missing file when it is opened.
  }
  for (const auto& file : files) {
    if (const auto identity = identify(file, STDIN_FILENO)) read_.emplace(*identity, Claim{who, file});
  }
}

void Conflicts::write(const std::string& who, const Resource& resource) {
  if (resource.kind == Resource::Kind::table) {
    if (const auto reader = tables_read_.find(resource.name); reader != tables_read_.end()) {
      throw UsageError(fmt::format("{} would write to the table that {} reads", who, reader->second));
    }
    if (const auto [holder, added] = tables_written_.emplace(resource.name, who); !added) {
      throw UsageError(fmt::format("{} and {} are bound to the same table; give each its own", holder->second, who));
    }
    return;
  }
  const bool is_database = resource.kind == Resource::Kind::database_file;
  if (!is_database && resource.name == standard_stream) {
    if (standard_output_) {
      throw UsageError(fmt::format("{} and {} would both go to standard output; bind one of them to a file",
                                   *standard_output_, who));
    }
    standard_output_ = who;
  }
  if (const auto identity = identify(resource.name, is_database ? -1 : STDOUT_FILENO)) {
    claim_for_writing(*identity, {who, resource.name, is_database});
  }
}

void Conflicts::write_afterwards(const std::string& who, const std::string& path) {
  const auto identity = identify(path, -1);
  if (identity && !identity->is_pipe) claim_for_writing(*identity, {who, path});
}

void Conflicts::claim_for_writing(const Identity& identity, const Claim& claim) {
  const auto shown = [](const Claim& other) {
    return fmt::format("{} ({})", other.who, other.address == standard_stream ? "redirected" : other.address);
  };
  const auto clashes = [&](const Claim& other) { return !claim.is_database || !other.is_database; };
  if (const auto input = read_.find(identity); input != read_.end() && clashes(input->second)) {
    throw UsageError(fmt::format("{} would overwrite {}", shown(claim), shown(input->second)));
  }
  for (const auto& pattern : patterns_) {
    if (!identity.path.empty() && pattern_covers(pattern.address, identity.path)) {
      throw UsageError(fmt::format("{} would be read back by {}; write it elsewhere", shown(claim), shown(pattern)));
    }
  }
  const auto [holder, added] = written_.emplace(identity, claim);
  if (!added && clashes(holder->second)) {
    throw UsageError(
        fmt::format("{} and {} are the same file; give each its own", shown(holder->second), shown(claim)));
  }
}

}  // namespace weir::detail::planning
