#include "files/follow/folder_cache.hpp"

#include <dirent.h>

#include <algorithm>

namespace weir::detail::decoding {
namespace {

std::shared_ptr<const FolderListing> read_folder(const std::string& path, const std::optional<FileState>& state) {
  auto listing = std::make_shared<FolderListing>();
  if (state && state->is_settled()) listing->state = state;
  const auto close = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(path.c_str()), close);
  if (!folder) listing->state.reset();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    if (entry->d_type == DT_DIR) continue;
    listing->by_inode.emplace(entry->d_ino, listing->names.emplace_back(entry->d_name));
  }
  std::ranges::sort(listing->names);
  return listing;
}

}  // namespace

std::span<const std::string> FolderListing::names_that_start(std::string_view start) const {
  return std::ranges::equal_range(names, start, {},
                                  [&](std::string_view name) { return name.substr(0, start.size()); });
}

std::shared_ptr<const FolderListing> FolderCache::list(const std::string& folder) {
  const std::string path = folder.empty() ? "." : folder;
  const std::optional<FileState> state = state_of(path);
  const std::scoped_lock lock(mutex_);
  if (!state) {
    static const auto empty = std::make_shared<const FolderListing>();
    listings_.erase(folder);
    return empty;
  }
  std::shared_ptr<const FolderListing>& listing = listings_[folder];
  if (!listing || listing->state != state) listing = read_folder(path, state);
  return listing;
}

void FolderCache::add(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  listings_.try_emplace(folder);
}

std::optional<std::string> FolderCache::find(FileId id, const std::string& likeliest) {
  std::vector<std::string> folders{likeliest};
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [folder, listing] : listings_) {
      if (folder != likeliest) folders.push_back(folder);
    }
  }
  for (const std::string& folder : folders) {
    const auto listing = list(folder);
    const auto found = listing->by_inode.find(id.inode);
    const auto state = found == listing->by_inode.end() ? std::nullopt : state_of(folder + found->second);
    if (state && state->id.may_be(id)) return folder + found->second;
  }
  return std::nullopt;
}

}  // namespace weir::detail::decoding
