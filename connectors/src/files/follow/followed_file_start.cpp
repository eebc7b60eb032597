// The ways in which a FollowedFile begins.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "files/follow/followed_file.hpp"

namespace weir::detail::decoding {

template <class IsHistory>
void FollowedFile::pass_over_rotations(const IsHistory& is_history) {
  for (const Rotation& rotation : rotations_.all()) {
    const FileSample& sample = rotation.sample;
    if (sample.has_records() && is_history(rotation) && !rotations_.is_known(sample.signature))
      rotations_.add_known({sample.mark(), false});
  }
}

std::optional<std::string> FollowedFile::start_with_the_job() {
  refresh();
  // Those without a header of their own read under the live file's, which is known only now.
  if (!rotations_.all().empty()) refresh();
  pass_over_rotations([](const Rotation&) { return true; });
  const auto& live = rotations_.live();
  if (live && !live->failure.empty()) return live->failure;
  if (live && live->is_hopeless) return fmt::format("{}: {}", name(), live->problem);
  start_live_file(true);
  publish_claims();
  return std::nullopt;
}

bool FollowedFile::start_late() {
  refresh();
  pass_over_rotations([&](const Rotation& rotation) {
    return rotation.kinship != Kinship::rotated || rotation.sample.state.written_ns < shared_.started_ns;
  });
  if (start_next_generation()) return true;
  const auto& live = rotations_.live();
  // Until it has been read, there is no telling whether a file with a rotation's name is one.
  const bool is_own = live && (family_ == file().path || !live->problem.empty()) &&
                      shared_.claims.rival_for(file().path, live->mark()) == FileClaims::Rival::none;
  return is_own || !shared_.claims.leave(file().path, false);
}

void FollowedFile::resume(FollowedPosition saved) {
  habits_ = std::move(saved.habits);
  unwritten_ = saved.unwritten;
  for (KnownGeneration& known : saved.known) rotations_.add_known(std::move(known));
  for (SavedGeneration& one : saved.retiring)
    retiring_.push_back(std::make_unique<Generation>(shared_, file().format, std::move(one)));
  if (saved.current) current_ = std::make_unique<Generation>(shared_, file().format, *saved.current);
  survey(false);
  if (saved.current && !saved.current->gone) refuse_if_lost(*saved.current);
}

void FollowedFile::refuse_if_lost(const SavedGeneration& saved) const {
  if (current_->has_file() || !rotations_.copies_of(saved.mark.signature).empty()) return;
  // Files in a folder come and go. One that is named outright may go too, but another in its place is more likely a
  // mistake.
  if (saved.drained && !rotations_.live()) return;
  if (saved.drained && shared_.options.has_patterns && !current_->agrees_with(*rotations_.live())) {
    return input().warn(
        fmt::format("{} was replaced while the job was down, and the new file is read from its start", name()));
  }
  throw Error(fmt::format(
      "{} is not the file that was being read, and no file beside it is: it was rotated away, truncated or replaced "
      "while the job was down. Put the old one back beside it, or use a new checkpoint directory",
      name()));
}

void FollowedFile::resume_from_version_1(const FilePosition& saved, const std::vector<std::string>& finished) {
  refresh();
  for (const std::string& path : finished) {
    if (const auto sample = sample_file(input(), file().format, path, habits_.header))
      rotations_.add_known({sample->mark(), true});
  }

  // It has no signature, so the file is the first that has the same text up to its place.
  const SavedGeneration generation{
      .mark = {{.inode = saved.inode}, {}}, .place = saved.place, .drained = true, .header = {}, .problem = {}};
  std::vector<FileSample> candidates;
  for (const auto& sample : {rotations_.find(generation.mark.id, habits_.header), rotations_.live()}) {
    if (sample) candidates.push_back(*sample);
  }
  for (const Rotation& rotation : rotations_.all()) candidates.push_back(rotation.sample);
  current_ = std::make_unique<Generation>(shared_, file().format, generation);
  const bool was_reading = saved.place.offset > 0;
  if (was_reading &&
      std::ranges::none_of(candidates, [&](const FileSample& sample) { return current_->move_to(sample, false); })) {
    refuse_if_lost(generation);
  }
  // A header alone would match any file of the kind.
  if (!current_->has_read_records()) current_.reset();

  // It knew the rotations that it had read only by their age.
  const auto own = std::ranges::find_if(
      rotations_.all(), [&](const Rotation& one) { return current_ && current_->is_in(one.sample.state.id); });
  pass_over_rotations([&](const Rotation& rotation) {
    if (own != rotations_.all().end()) return &rotation < &*own;
    return reads_live_file() || saved.written_ns == 0 || rotation.sample.state.written_ns <= saved.written_ns;
  });
  survey(false);
}

std::uint64_t version_1_mark_of(const std::string& path) try {
  const InputFile file(path);
  std::string head(64 << 10, '\0');
  head.resize(file.read_at(0, head));
  return head.empty() ? 0 : fingerprint(head, file.state().id.inode);
} catch (const Error&) {
  return 0;
}

}  // namespace weir::detail::decoding
