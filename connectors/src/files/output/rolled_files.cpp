#include "files/output/rolled_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "weir/error.hpp"

namespace weir::detail {
namespace {

constexpr std::string_view open_suffix = ".open";
constexpr std::size_t most_files_held = 16;
/// Rows of neighbouring periods come mixed, so they are gathered before they are written.
constexpr std::size_t most_unwritten_bytes = 1 << 20;

/// The name with each digit as a zero.
std::string without_digits(std::string name) {
  std::ranges::replace_if(name, [](char byte) { return byte >= '0' && byte <= '9'; }, '0');
  return name;
}

}  // namespace

std::string rolled_file_name(const std::string& path, Time period) {
  std::string stamp =
      format_time(std::max(period, earliest_time)).substr(0, std::string_view("2026-03-14T12:00:00").size());
  std::erase_if(stamp, [](char byte) { return byte == '-' || byte == ':'; });
  const std::string extension = std::filesystem::path(path).extension();
  return fmt::format("{}-{}Z{}", path.substr(0, path.size() - extension.size()), stamp, extension);
}

RolledFiles::RolledFiles(std::string path, Duration period, SinkFiles files)
    : path_(std::move(path)),
      folder_(parent_directory(path_)),
      period_(period),
      files_(files.system),
      make_directory_(files.make_directory) {}

std::string RolledFiles::open_name(Time period) const { return rolled_file_name(path_, period).append(open_suffix); }

std::string RolledFiles::lock_name() const {
  const std::filesystem::path path(path_);
  return path.parent_path() / fmt::format(".{}.lock", path.filename().string());
}

std::vector<std::string> RolledFiles::list_rolled_files() const {
  if (!files_.exists(folder_)) return {};
  const std::filesystem::path path(path_);
  const std::string shape = without_digits(rolled_file_name(path.filename(), {}));
  std::vector<std::string> found;
  for (const std::string& name : files_.list(folder_)) {
    const std::string_view plain = std::string_view(name).substr(0, shape.size());
    const bool is_ours = name.starts_with(path.stem().string()) && plain.ends_with(path.extension().string()) &&
                         without_digits(std::string(plain)) == shape;
    if (is_ours && (name.size() == plain.size() || name.substr(plain.size()) == open_suffix))
      found.push_back(path.parent_path() / name);
  }
  return found;
}

void RolledFiles::lock() {
  lock_ = files_.open(lock_name(), OpenMode::create);
  // The run that held it removes it as it ends.
  if (!lock_->try_lock() || !lock_->is_at_its_path())
    throw Error(fmt::format("cannot write {}: another run is writing it", path_));
}

void RolledFiles::check(const SinkStart& start, std::optional<SavedRolledFiles> saved, std::string header) {
  start_ = start;
  header_ = std::move(header);
  check_folder_of(path_, files_, make_directory_);
  if (!start.port.check_only && files_.exists(lock_name())) lock();
  if (!saved) {
    const auto earlier = list_rolled_files();
    if (start.from_savepoint && !earlier.empty()) refuse_rows_before_savepoint(earlier[0]);
    if (!earlier.empty() && start.port.warn) {
      start.port.warn(
          fmt::format("an earlier run left {} files such as {}. This one removes those that are open, and replaces a "
                      "finished one if it has rows for the same period",
                      earlier.size(), earlier[0]));
    }
    return;
  }

  // A new file of the commit that is to be repeated starts with a header, which the commit's bytes do not count.
  if (start_.resume->pending_bytes > 0) start_.resume->pending_bytes += header_.size();
  complete_until_ = saved->complete_until;
  for (const SavedRolledFile& file : saved->files) {
    // Beside the live job, any file may have been finished since the checkpoint was read.
    const bool may_be_renamed = file.period < complete_until_ || start.port.beside_live_job;
    if (may_be_renamed && !files_.exists(open_name(file.period))) continue;
    const OutputMark mark{file.size, file.tail_checksum};
    RegularFileTarget(open_name(file.period), files_, false).check(start_, mark);
    unfinished_[file.period].mark = mark;
  }
}

void RolledFiles::open() {
  if (make_directory_) files_.make_directory(folder_);
  if (!lock_) lock();
  if (!start_.resume) {
    for (const std::string& earlier : list_rolled_files()) {
      if (earlier.ends_with(open_suffix)) files_.remove(earlier);
    }
  }
  // A rename or a removal that a crash left unsynced must not come undone once the checkpoint has forgotten the file.
  if (start_.port.checkpointed) files_.sync_directory(folder_);
}

SavedRolledFiles RolledFiles::save() const {
  SavedRolledFiles saved{complete_until_, {}};
  for (const auto& [period, file] : unfinished_)
    saved.files.push_back({period, file.mark->size, file.mark->tail_checksum});
  return saved;
}

void RolledFiles::close() {
  for (const Time period : held_) unfinished_.at(period).target->close();
  files_.remove(lock_name());
  lock_.reset();
}

void RolledFiles::add_rows(Time period, std::string_view rows) {
  // Only a job that was changed at a restart, as by a longer lateness, has rows for a complete period.
  period = std::max(period, complete_until_);
  std::string& unwritten = unfinished_[period].unwritten;
  if (unwritten.empty()) waiting_.push_back(period);
  unwritten += rows;
  unwritten_bytes_ += rows.size();
  if (unwritten_bytes_ >= most_unwritten_bytes) write_all();
}

void RolledFiles::complete(Time until) {
  if (until == plus_infinity) until = unfinished_.empty() ? complete_until_ : unfinished_.rbegin()->first + period_;
  complete_until_ = std::max(complete_until_, until);
}

void RolledFiles::write_all() {
  for (const Time period : waiting_) {
    PeriodFile& file = unfinished_.at(period);
    RegularFileTarget& target = target_of(period, file);
    target.expect_untouched();
    target.write(std::exchange(file.unwritten, {}));
    file.mark = target.mark();
    file.is_unsynced = true;
  }
  waiting_.clear();
  unwritten_bytes_ = 0;
}

RegularFileTarget& RolledFiles::target_of(Time period, PeriodFile& file) {
  if (file.target) return *file.target;
  if (held_.size() == most_files_held) {
    PeriodFile& oldest = unfinished_.at(held_.front());
    sync(oldest);
    oldest.target.reset();
    held_.erase(held_.begin());
  }
  const std::string name = open_name(period);
  const bool is_left_by_a_crash =
      !file.mark && start_.resume && start_.resume->pending_bytes > 0 && files_.exists(name);
  auto target = std::make_unique<RegularFileTarget>(name, files_, false);
  target->check(start_, is_left_by_a_crash ? RegularFileTarget::empty_mark() : file.mark);
  target->open(header_);
  if (is_left_by_a_crash) target->write(header_);
  held_.push_back(period);
  return *(file.target = std::move(target));
}

void RolledFiles::sync(PeriodFile& file) {
  if (std::exchange(file.is_unsynced, false)) file.target->make_durable();
  file.target->expect_untouched();
}

void RolledFiles::end_commit() {
  write_all();
  for (const Time period : held_) sync(unfinished_.at(period));
  start_.resume.reset();
}

void RolledFiles::rename_complete_files() {
  const auto end = unfinished_.lower_bound(complete_until_);
  if (end == unfinished_.begin()) return;
  for (auto entry = unfinished_.begin(); entry != end; ++entry) {
    auto& [period, file] = *entry;
    target_of(period, file).close();
    std::erase(held_, period);
    files_.rename(open_name(period), rolled_file_name(path_, period));
  }
  if (start_.port.checkpointed) files_.sync_directory(folder_);
  unfinished_.erase(unfinished_.begin(), end);
}

}  // namespace weir::detail
