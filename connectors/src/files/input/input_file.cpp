#include "files/input/input_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "weir/error.hpp"

namespace weir::detail::decoding {
namespace {

int open_for_reading(const std::string& path) { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); }

constexpr std::int64_t nanoseconds_in_second = 1'000'000'000;

std::optional<FileState> examine_file(int folder, const char* path, int flags) {
  struct statx found{};
  if (::statx(folder, path, flags, STATX_BASIC_STATS | STATX_BTIME, &found) != 0) return std::nullopt;
  const auto nanoseconds = [](statx_timestamp time) {
    constexpr std::int64_t year_2250 = 8'836'000'000;
    return std::clamp<std::int64_t>(time.tv_sec, 0, year_2250) * nanoseconds_in_second + time.tv_nsec;
  };
  return FileState{.id = {found.stx_ino, (found.stx_mask & STATX_BTIME) != 0 ? nanoseconds(found.stx_btime) : 0},
                   .size = found.stx_size,
                   .written_ns = nanoseconds(found.stx_mtime),
                   .is_regular = S_ISREG(found.stx_mode),
                   .is_folder = S_ISDIR(found.stx_mode),
                   .is_linked = found.stx_nlink > 0};
}

}  // namespace

void fail_to_read(const std::string& path, int error) {
  throw Error(fmt::format("cannot read {}: {}", path, std::generic_category().message(error)));
}

std::chrono::nanoseconds FileState::age() const {
  // A date in the future, from another host's clock, is no sign of a write either.
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() -
                          std::chrono::nanoseconds(std::max(written_ns, id.born_ns)));
}

bool FileState::is_settled() const {
  const bool has_whole_seconds = written_ns % nanoseconds_in_second == 0;
  return age() > std::chrono::milliseconds(has_whole_seconds ? 2100 : 25);
}

std::optional<FileState> state_of(const std::string& path) { return examine_file(AT_FDCWD, path.c_str(), 0); }

InputFile::InputFile(const std::string& path) : path_(path), descriptor_(open_for_reading(path)) {
  if (descriptor_ < 0) fail_to_read(path, errno);
}

std::optional<InputFile> InputFile::open_if_present(const std::string& path) {
  const int descriptor = open_for_reading(path);
  if (descriptor >= 0) return InputFile(path, descriptor);
  if (errno != ENOENT) fail_to_read(path, errno);
  return std::nullopt;
}

InputFile::~InputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

FileState InputFile::state() const {
  const auto state = examine_file(descriptor_, "", AT_EMPTY_PATH);
  if (!state) fail_to_read(path_, errno);
  return *state;
}

std::size_t InputFile::read_at(std::uint64_t offset, std::span<char> into) const {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const ssize_t count =
        ::pread(descriptor_, into.data() + filled, into.size() - filled, static_cast<off_t>(offset + filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_to_read(path_, errno);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

}  // namespace weir::detail::decoding
