// A lookup table in files, which are listed anew for each reading.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "files/input/file_names.hpp"
#include "files/input/input_file.hpp"
#include "weir/internal/connectors.hpp"
#include "weir/internal/sleep.hpp"

namespace weir::detail {
namespace decoding {
namespace {

/// A file that is written in place must have been left alone this long, or its writer may only be pausing.
constexpr std::chrono::milliseconds quiet_after_rewrite{1000};
/// Longer than a tick of the clock that dates files.
constexpr std::chrono::milliseconds quiet_after_creation{30};
constexpr int tries_at_the_start = 5;

class FileLookup final : public LookupSource {
 public:
  FileLookup(std::vector<std::string> addresses, PortOptions& options)
      : addresses_(std::move(addresses)), options_(options), format_is_set_(options.text("format").has_value()) {
    if (options.flag("follow").value_or(false))
      options.refuse("follow", fmt::format("{}.refresh=DURATION, which reads a lookup table again", options.port()));
    has_pipes_ = !make_file_source(addresses_, options)->traits().finite_files;
  }

  [[nodiscard]] Kind kind() const override { return has_pipes_ ? Kind::once : Kind::rereadable; }

  void read(const SourceStart& start, bool is_first, const Consume& consume) override {
    if (has_pipes_) {
      // A check must not use up what the job is to read.
      if (!start.port.check_only) read_files(start, consume);
      return;
    }
    for (int tries_left = is_first ? tries_at_the_start - 1 : 0;; --tries_left) {
      const States before = list();
      if (!is_first && before == last_read_) return;
      wait_until_quiet(before, start.port.stopping);
      const bool are_settled = std::ranges::all_of(before, [](const auto& file) { return file.second.is_settled(); });
      const std::optional<std::string> changed = read_unless_changed(before, start, consume);
      if (!changed) {
        last_read_ = are_settled ? std::optional(before) : std::nullopt;
        known_ = before;
        return;
      }
      if (tries_left == 0) {
        throw Error(fmt::format("{} changed while it was being read. Write a new file, and rename it over the old one",
                                *changed));
      }
      start.port.count_failure();
    }
  }

 private:
  using States = std::map<std::string, FileState>;

  [[nodiscard]] States list() const {
    States states;
    for (const std::string& path : list_input_files(addresses_, format_is_set_)) {
      if (const auto state = state_of(path)) states.emplace(path, *state);
    }
    return states;
  }

  void wait_until_quiet(const States& files, const std::stop_token& stopping) const {
    std::chrono::nanoseconds longest{};
    for (const auto& [path, state] : files) {
      const auto known = known_.find(path);
      const bool is_rewritten = known != known_.end() && known->second.id == state.id && known->second != state;
      const std::chrono::nanoseconds quiet = is_rewritten ? quiet_after_rewrite : quiet_after_creation;
      longest = std::max(longest, std::min(quiet, quiet - state.age()));
    }
    sleep_unless_stopped(stopping, longest);
  }

  /// Returns the name of a file that is no longer as in `before`, if there is one.
  std::optional<std::string> read_unless_changed(const States& before, const SourceStart& start,
                                                 const Consume& consume) const {
    if (auto changed = first_changed(before)) return changed;
    for (const auto& [path, state] : before) {
      const auto known = known_.find(path);
      if (state.size > 0 || known == known_.end() || known->second.size == 0) continue;
      throw Error(
          fmt::format("{} is empty, as a file is that is about to be written. A table with no rows is a header "
                      "alone, or [] in JSON",
                      path));
    }
    try {
      read_files(start, consume);
    } catch (const Error&) {
      // Half a row is a bad one, but that is not the cause.
      auto changed = first_changed(before);
      if (!changed || start.port.stopping.stop_requested()) throw;
      return changed;
    }
    return first_changed(before);
  }

  [[nodiscard]] std::optional<std::string> first_changed(const States& before) const {
    const States now = list();
    const auto [old, fresh] = std::ranges::mismatch(before, now);
    if (fresh != now.end() && (old == before.end() || fresh->first < old->first)) return fresh->first;
    return old == before.end() ? std::nullopt : std::optional(old->first);
  }

  void read_files(const SourceStart& start, const Consume& consume) const {
    PortOptions options = options_;
    const std::unique_ptr<Source> source = make_file_source(addresses_, options);
    consume(*source, source->open(start));
  }

  std::vector<std::string> addresses_;
  PortOptions options_;
  bool format_is_set_;
  bool has_pipes_ = false;
  /// The files at the last whole reading.
  States known_;
  /// The same, if no write since then can have kept their dates.
  std::optional<States> last_read_;
};

}  // namespace
}  // namespace decoding

std::unique_ptr<LookupSource> make_file_lookup(const std::vector<std::string>& addresses, PortOptions& options) {
  return std::make_unique<decoding::FileLookup>(addresses, options);
}

}  // namespace weir::detail
