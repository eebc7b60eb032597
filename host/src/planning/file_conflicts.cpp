#include "planning/file_conflicts.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "planning/address.hpp"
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

std::optional<FileConflicts::Identity> FileConflicts::identify(const std::string& address, int standard_descriptor) {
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

void FileConflicts::read(const std::string& who, const std::vector<std::string>& addresses, bool listed_again) {
  for (const auto& address : addresses) {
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
}

void FileConflicts::write(const std::string& who, const std::string& address) {
  if (address == standard_stream) {
    if (const auto [holder, added] = exclusive_.emplace(address, who); !added) {
      throw UsageError(
          fmt::format("{} and {} would both go to standard output; bind one of them to a file", holder->second, who));
    }
  }
  if (const auto identity = identify(address, STDOUT_FILENO)) claim_for_writing(*identity, {who, address});
}

void FileConflicts::write_table(const std::string& who, const std::string& address) {
  if (const auto [holder, added] = exclusive_.emplace(address, who); !added) {
    throw UsageError(fmt::format("{} and {} are bound to the same table; give each its own", holder->second, who));
  }
  if (address_kind(address) != AddressKind::sqlite) return;
  const auto start = address.find(':') + 1;
  const auto file = address.substr(start, address.rfind('?') - start);
  if (const auto identity = identify(file, -1)) claim_for_writing(*identity, {who, file, true});
}

void FileConflicts::write_afterwards(const std::string& who, const std::string& path) {
  const auto identity = identify(path, -1);
  if (identity && !identity->is_pipe) claim_for_writing(*identity, {who, path});
}

void FileConflicts::claim_for_writing(const Identity& identity, const Claim& claim) {
  const auto shown = [](const Claim& other) {
    return fmt::format("{} ({})", other.who, other.address == standard_stream ? "redirected" : other.address);
  };
  if (const auto input = read_.find(identity); input != read_.end()) {
    throw UsageError(fmt::format("{} would overwrite {}", shown(claim), shown(input->second)));
  }
  for (const auto& pattern : patterns_) {
    if (!identity.path.empty() && pattern_covers(pattern.address, identity.path)) {
      throw UsageError(fmt::format("{} would be read back by {}; write it elsewhere", shown(claim), shown(pattern)));
    }
  }
  const auto [holder, added] = written_.emplace(identity, claim);
  if (!added && !(claim.is_database && holder->second.is_database)) {
    throw UsageError(
        fmt::format("{} and {} are the same file; give each its own", shown(holder->second), shown(claim)));
  }
}

}  // namespace weir::detail::planning
