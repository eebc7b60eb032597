#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "files/input/file_chunk.hpp"
#include "files/input/file_names.hpp"
#include "files/input/file_partitions.hpp"
#include "files/input/file_position.hpp"
#include "files/input/followed_file.hpp"
#include "weir/error.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/internal/parallel.hpp"

namespace weir::detail {
namespace decoding {
namespace {

/// More files than this are opened anew for each read, to stay clear of the limit on descriptors.
constexpr std::size_t most_files_kept_open = 64;

bool is_pipe_path(const std::string& path) {
  if (path == "-") return true;
  const auto status = status_of(path);
  return status && !S_ISREG(status->st_mode);
}

std::string_view last_part_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool has_name(const std::set<std::string>& names, const std::string& name) { return names.contains(name); }
bool has_name(const std::vector<std::string>& sorted, const std::string& name) {
  return std::ranges::binary_search(sorted, name);
}

class FileSource final : public Source {
 public:
  FileSource(std::vector<std::string> addresses, PortOptions& options)
      : addresses_(std::move(addresses)),
        paths_(expand_file_addresses(addresses_)),
        port_(options.port()),
        formats_(FormatUse::file_input, options),
        times_(time_reader_option(options)),
        has_patterns_(std::ranges::any_of(addresses_, is_file_pattern)),
        has_pipes_(std::ranges::any_of(paths_, is_pipe_path)),
        follow_(options.flag("follow").value_or(false)) {
    if (follow_ && has_pipes_) {
      throw UsageError(fmt::format("--set {}.follow: only files can be followed; a pipe is read as it arrives", port_));
    }
    for (const std::string& path : paths_) {
      if (!format_of(path) && !(follow_ && is_rotation(path, paths_))) throw UsageError(unknown_format(path));
    }
  }

  [[nodiscard]] SourceTraits traits() const override {
    return {.finite_files = !follow_ && !has_pipes_, .endless = follow_, .live = follow_};
  }

  Partitions open(const SourceStart& start) override {
    input_.port = start.port;
    input_.wake = start.wake;
    input_.fields = make_field_readers(start.port.schema, times_);
    input_.accounted_for = std::vector<std::atomic<bool>>(input_.fields.size());
    for (const std::string& address : addresses_) {
      if (!expand_file_addresses({address}).empty()) continue;
      if (!follow_) throw Error(fmt::format("input {}: no file matches {}", port_, address));
      input_.warn(fmt::format("input {}: no file matches {} yet", port_, address));
    }
    if (!follow_) return open_finite(start.saved);
    return has_patterns_ ? open_followed_patterns(start.saved) : open_followed_names(start.saved);
  }

  std::unique_ptr<Chunk> make_chunk() override { return std::make_unique<FileChunk>(input_); }

  Partitions discover() override {
    return follow_ && has_patterns_ ? follow_new_files(expand_file_addresses(addresses_)) : Partitions();
  }

 private:
  [[nodiscard]] Format format_of(const std::string& path) const {
    if (Format format = formats_.chosen() ? formats_.chosen() : format_of_name(formats_, path)) return format;
    return is_pipe_path(path) ? formats_.named("jsonl") : nullptr;
  }

  [[nodiscard]] std::string unknown_format(const std::string& path) const {
    return fmt::format("the name of {} does not tell its format: give --set {}.format={}", path, port_,
                       formats_.names());
  }

  [[nodiscard]] NamedFile named(const std::string& path, std::uint32_t number) const {
    const auto format = format_of(path);
    if (!format) throw UsageError(unknown_format(path));
    return {.path = path, .format = format, .number = number};
  }

  /// This shard's files, each with its saved partition if the job is resuming. A file may have moved to another
  /// folder, since its position also knows its content.
  [[nodiscard]] std::vector<std::pair<NamedFile, const PartitionPosition*>> match_files(
      const std::vector<PartitionPosition>& saved) const {
    std::vector<std::pair<NamedFile, const PartitionPosition*>> files;
    for (std::uint32_t number = 0; number < paths_.size(); ++number) {
      if (input_.port.shard.owns(number)) files.emplace_back(named(paths_[number], number), nullptr);
    }
    for (const PartitionPosition& partition : saved) {
      const auto found =
          std::ranges::lower_bound(files, partition.number, {}, [](auto& file) { return file.first.number; });
      if (found == files.end() || found->first.number != partition.number ||
          last_part_of(found->first.name()) != last_part_of(partition.name)) {
        refuse_changed_files(fmt::format("{} was being read, and {} now stands in its place", partition.name,
                                         found == files.end() ? "nothing" : found->first.name()));
      }
      found->second = &partition;
    }
    for (const auto& [file, partition] : files) {
      if (!saved.empty() && partition == nullptr) refuse_changed_files(file.name() + " is new");
    }
    return files;
  }

  [[noreturn]] void refuse_changed_files(const std::string& change) const {
    throw Error(
        fmt::format("input {} does not have the files that it had at the checkpoint: {}. Give the same files, "
                    "or use a new checkpoint directory",
                    port_, change));
  }

  Partitions open_finite(const std::vector<PartitionPosition>& saved) {
    const auto files = match_files(saved);
    Partitions partitions(files.size());
    // Opening a file reads its header, which adds up when there are thousands.
    for_each_in_parallel(files.size(), has_pipes_ ? files.size() : most_files_kept_open, [&](std::size_t index) {
      const auto& [file, partition] = files[index];
      partitions[index] = is_pipe_path(file.path)
                              ? open_pipe(input_, file, partition)
                              : open_finite_file(input_, file, partition, files.size() <= most_files_kept_open);
    });
    return partitions;
  }

  void remember_finished_files(const std::vector<PartitionPosition>& saved) {
    for (const PartitionPosition& partition : saved) {
      for (const auto mark : FilePosition::decode(partition.position, partition.name).finished)
        claims_.add_finished(mark);
    }
  }

  Partitions open_followed_names(const std::vector<PartitionPosition>& saved) {
    const auto files = match_files(saved);
    remember_finished_files(saved);
    Partitions partitions;
    for (const auto& [file, partition] : files) {
      if (partition == nullptr && !status_of(file.path)) fail_to_read(file.path, ENOENT);
      partitions.push_back(open_followed_file(input_, claims_, file, partition));
    }
    return partitions;
  }

  Partitions open_followed_patterns(const std::vector<PartitionPosition>& saved) {
    if (input_.port.shard.count > 1) {
      throw UsageError(
          fmt::format("input {}: with --shard, name each followed file. Shards would not agree on the "
                      "numbers of the files that appear in a glob or a folder",
                      port_));
    }
    remember_finished_files(saved);
    Partitions partitions;
    for (const PartitionPosition& partition : saved) {
      partitions.push_back(open_followed_file(input_, claims_, named(partition.name, partition.number), &partition));
      known_.insert(partition.name);
      next_number_ = std::max(next_number_, partition.number + 1);
    }
    for (const std::string& path : paths_) {
      if (saved.empty() && is_rotation(path, paths_)) {
        input_.warn(fmt::format("{} is not read, since it was rotated before the job started", path));
      }
    }
    std::ranges::move(follow_new_files(paths_), std::back_inserter(partitions));
    return partitions;
  }

  /// Whether `path` is an earlier file under one of the sorted names `live`, whose partition answers for it.
  static bool is_rotation(const std::string& path, const auto& live) {
    for (std::size_t end = 0; (end = path.find_first_of(".-_", end + 1)) != std::string::npos;) {
      const std::string start = path.substr(0, end);
      if (is_rotated_name(path, start) && has_name(live, start)) return true;
    }
    return false;
  }

  Partitions follow_new_files(const std::vector<std::string>& paths) {
    Partitions partitions;
    for (const std::string& path : paths) {
      if (known_.contains(path) || is_rotation(path, paths) || is_rotation(path, known_)) continue;
      const auto file = is_pipe_path(path) ? std::nullopt : InputFile::open_if_present(path);
      if (!file || claims_.is_claimed(*file)) continue;
      known_.insert(path);
      if (format_of(path)) {
        partitions.push_back(open_followed_file(input_, claims_, named(path, next_number_++), nullptr));
      } else {
        input_.warn(unknown_format(path) + "; it is not read");
      }
    }
    return partitions;
  }

  std::vector<std::string> addresses_;
  std::vector<std::string> paths_;
  std::string port_;
  FormatRegistry formats_;
  std::shared_ptr<const TimeReader> times_;
  bool has_patterns_;
  bool has_pipes_;
  bool follow_;
  FileInput input_;

  FileClaims claims_;
  /// The followed names.
  std::set<std::string> known_;
  std::uint32_t next_number_ = 0;
};

}  // namespace
}  // namespace decoding

std::unique_ptr<Source> make_file_source(const std::vector<std::string>& addresses, PortOptions& options) {
  return std::make_unique<decoding::FileSource>(addresses, options);
}

}  // namespace weir::detail
