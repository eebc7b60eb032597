#include "files/input/file_names.hpp"

#include <glob.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <tuple>

#include "files/input/input_file.hpp"
#include "weir/internal/connectors.hpp"

namespace weir::detail {
namespace decoding {
namespace {

std::string without_compression(std::string_view path) {
  std::string name(path);
  for (const std::string_view suffix : {".gz", ".zst", ".GZ", ".ZST"}) {
    if (name.ends_with(suffix)) return name.erase(name.size() - suffix.size());
  }
  return name;
}

bool is_folder(const std::string& path) {
  const auto status = status_of(path);
  return status && S_ISDIR(status->st_mode);
}

/// `prefix` is empty or ends in a slash.
std::vector<std::string> regular_files_in(const std::string& prefix) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(prefix.empty() ? "." : prefix, error)) {
    if (entry.is_regular_file(error)) paths.push_back(prefix + entry.path().filename().string());
  }
  return paths;
}

/// Those with a known extension, or all if none has one. Names that start with `.` or `_` are tools' own files.
std::vector<std::string> files_of_folder(const std::string& folder) {
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  std::vector<std::string> paths = regular_files_in(prefix);
  std::erase_if(paths,
                [&](const std::string& path) { return path[prefix.size()] == '.' || path[prefix.size()] == '_'; });
  const FormatRegistry formats(FormatUse::file_input);
  const auto unknown = [&](const std::string& path) { return !format_of_name(formats, path); };
  if (!std::ranges::all_of(paths, unknown)) std::erase_if(paths, unknown);
  return paths;
}

std::vector<std::string> files_of_glob(const std::string& pattern) {
  glob_t matches{};
  std::vector<std::string> paths;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only `~`, which is not asked for, makes it unsafe.
  if (::glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, nullptr, &matches) == 0) {
    paths.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  ::globfree(&matches);
  std::erase_if(paths, is_folder);
  return paths;
}

/// The name with each run of digits as one `#`.
std::string shape_of_name(std::string_view path) {
  std::string shape;
  for (const char byte : without_compression(path.substr(path.rfind('/') + 1))) {
    const bool digit = byte >= '0' && byte <= '9';
    if (!digit || !shape.ends_with('#')) shape += digit ? '#' : byte;
  }
  return shape;
}

/// Orders rotated files from old to new. Files written within one tick of the clock go by name, where a count such
/// as `.2` falls with time and a date rises.
std::tuple<std::int64_t, int, std::string> age_order(std::string_view path, std::string_view live,
                                                     std::int64_t written_ns) {
  const std::string_view added =
      path.substr(static_cast<std::size_t>(std::ranges::mismatch(path, live).in1 - path.begin()));
  const std::size_t digits = std::min(added.find_first_of("0123456789"), added.size());
  int count = 0;
  std::from_chars(added.data() + digits, added.data() + added.size(), count);
  return {written_ns, count < 1000 ? -count : 0, without_compression(path)};
}

}  // namespace

Format format_of_name(const FormatRegistry& formats, std::string_view path) {
  return formats.of_extension(without_compression(path));
}

bool is_file_pattern(const std::string& address) {
  if (address == "-") return false;
  // A file may really be called `sales [1].csv`.
  return status_of(address) ? is_folder(address) : address.find_first_of("*?[{") != std::string::npos;
}

bool is_rotated_name(std::string_view path, std::string_view live) {
  if (path == live || !path.starts_with(live)) return false;
  const std::string added = without_compression(path.substr(live.size()));
  return added.empty() ||
         (added.find_first_of(".-_") == 0 && added.find_first_not_of("0123456789.-_") == std::string::npos);
}

std::vector<std::string> files_beside(const std::string& path) {
  return regular_files_in(path.substr(0, path.rfind('/') + 1));
}

std::vector<std::string> later_rotations(const std::string& live, const std::string& finished,
                                         std::int64_t written_ns) {
  const std::string stem = live.substr(0, live.find('.', live.rfind('/') + 2));
  const auto finished_order = age_order(finished, live, written_ns);
  std::set<std::pair<std::tuple<std::int64_t, int, std::string>, std::string>> later;
  for (const std::string& path : files_beside(live)) {
    const bool alike = !finished.empty() && path.starts_with(stem) && shape_of_name(path) == shape_of_name(finished);
    const auto status = path != live && (alike || is_rotated_name(path, live)) ? status_of(path) : std::nullopt;
    if (!status) continue;
    auto order = age_order(path, live, written_ns_of(*status));
    if (order > finished_order) later.emplace(std::move(order), path);
  }
  std::vector<std::string> paths;
  paths.reserve(later.size());
  for (const auto& [order, path] : later) paths.push_back(path);
  return paths;
}

}  // namespace decoding

std::vector<std::string> expand_file_addresses(const std::vector<std::string>& addresses) {
  std::vector<std::string> paths;
  for (const std::string& address : addresses) {
    if (!decoding::is_file_pattern(address)) {
      paths.push_back(address);
      continue;
    }
    const auto found =
        decoding::is_folder(address) ? decoding::files_of_folder(address) : decoding::files_of_glob(address);
    paths.insert(paths.end(), found.begin(), found.end());
  }
  std::ranges::sort(paths);
  // A file that two addresses match is read once.
  std::set<std::string> seen;
  std::erase_if(paths, [&](const std::string& path) {
    return !seen.insert(std::filesystem::path(path).lexically_normal().string()).second;
  });
  return paths;
}

}  // namespace weir::detail
