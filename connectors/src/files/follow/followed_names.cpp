#include "files/follow/followed_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "files/follow/followed_file.hpp"
#include "files/input/file_names.hpp"

namespace weir::detail::decoding {
namespace {

/// Shortest first, so that a name is followed before any that could be its rotation.
void follow_all(std::vector<NamedFile> files, FileClaims& claims) {
  std::ranges::stable_sort(files, {}, [](const NamedFile& file) { return file.path.size(); });
  for (const NamedFile& file : files) claims.follow(file.path);
}

}  // namespace

FollowedNames::FollowedNames(const FileInput& input, FollowOptions options, Formats formats)
    : shared_(input, std::move(options)), formats_(std::move(formats)) {
  // Files are dated by a clock that lags by a tick.
  constexpr std::chrono::milliseconds longest_tick{10};
  shared_.started_ns =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch() - longest_tick).count();
}

void FollowedNames::note_folders(const std::vector<std::string>& paths) {
  std::optional<std::string_view> last;
  for (const std::string& path : paths) {
    if (std::exchange(last, folder_of(path)) != folder_of(path)) shared_.folders.add(std::string(*last));
  }
}

Source::Partitions FollowedNames::start(const std::vector<NamedFile>& files, const std::vector<std::string>& paths) {
  note_folders(paths);
  follow_all(files, shared_.claims);
  Source::Partitions partitions;
  std::vector<std::string> problems;
  for (const NamedFile& file : files) {
    auto partition = std::make_unique<FollowedFile>(shared_, file);
    if (auto problem = partition->start_with_the_job()) problems.push_back(std::move(*problem));
    partitions.push_back(std::move(partition));
    next_number_ = file.number + 1;
  }
  // One stray file must not stop a folder, but where none can be read the mistake is in the command.
  if (!problems.empty() && (!shared_.options.has_patterns || problems.size() == files.size())) throw Error(problems[0]);
  return partitions;
}

std::map<std::uint64_t, std::string> FollowedNames::find_finished_files(const std::vector<PartitionPosition>& saved,
                                                                        const std::vector<std::string>& paths) const {
  std::map<std::uint64_t, std::string> finished;
  const auto has_finished_files = [](const PartitionPosition& one) {
    return !FollowedPosition::decode(one.position) && !FilePosition::decode(one.position, one.name).finished.empty();
  };
  if (std::ranges::none_of(saved, has_finished_files)) return finished;
  for (const std::string& path : paths) finished.emplace(version_1_mark_of(path), path);
  finished.erase(0);
  return finished;
}

Source::Partitions FollowedNames::resume(const std::vector<NamedFile>& files,
                                         const std::vector<PartitionPosition>& saved,
                                         const std::vector<std::string>& paths) {
  note_folders(paths);
  std::map<std::uint32_t, const PartitionPosition*> by_number;
  for (const PartitionPosition& one : saved) {
    const auto position = FollowedPosition::decode(one.position);
    if (!position && one.ended) {
      throw Error(fmt::format("{} cannot be followed from this checkpoint, whose job read it to its end", one.name));
    }
    if (position) shared_.started_ns = std::min(shared_.started_ns, position->started_ns);
    by_number.emplace(one.number, &one);
    next_number_ = std::max(next_number_, one.number + 1);
  }
  follow_all(files, shared_.claims);

  const std::map<std::uint64_t, std::string> finished_files = find_finished_files(saved, paths);
  Source::Partitions partitions;
  for (const NamedFile& file : files) {
    const std::string& bytes = by_number.at(file.number)->position;
    auto partition = std::make_unique<FollowedFile>(shared_, file);
    if (auto position = FollowedPosition::decode(bytes)) {
      partition->resume(std::move(*position));
    } else {
      const FilePosition old = FilePosition::decode(bytes, file.path);
      std::vector<std::string> finished;
      for (const std::uint64_t mark : old.finished) {
        if (const auto found = finished_files.find(mark); found != finished_files.end())
          finished.push_back(found->second);
      }
      partition->resume_from_version_1(old, finished);
    }
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

Source::Partitions FollowedNames::discover(const std::vector<std::string>& paths) {
  note_folders(paths);
  std::erase_if(passed_over_, [&](const auto& entry) { return !std::ranges::binary_search(paths, entry.first); });
  Source::Partitions partitions;
  for (const std::string& path : paths) {
    if (shared_.claims.is_followed(path) || is_rotation_of_listed(path, paths) ||
        shared_.claims.is_rotation_of_followed(path))
      continue;
    const auto state = state_of(path);
    const auto earlier = passed_over_.find(path);
    if (!state || !state->is_regular || (earlier != passed_over_.end() && earlier->second.value_or(*state) == *state))
      continue;
    const Format format = formats_.format_of(path);
    if (!format) {
      shared_.files.warn(formats_.unknown_format(path) + "; it is not read");
      passed_over_[path].reset();
      continue;
    }
    const bool is_at_rest = state->is_settled() && shared_.is_quiet(*state);
    auto partition =
        std::make_unique<FollowedFile>(shared_, NamedFile{.path = path, .format = format, .number = next_number_});
    if (partition->start_late()) {
      ++next_number_;
      partitions.push_back(std::move(partition));
    } else if (is_at_rest) {
      passed_over_[path] = state;
    }
  }
  return partitions;
}

}  // namespace weir::detail::decoding
