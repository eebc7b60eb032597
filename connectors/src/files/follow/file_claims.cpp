#include "files/follow/file_claims.hpp"

#include <algorithm>
#include <ranges>

#include "files/follow/rotation_names.hpp"

namespace weir::detail::decoding {
namespace {

template <class Map, class Key>
auto entries_under(Map& map, const Key& key) {
  const auto [first, last] = map.equal_range(key);
  return std::ranges::subrange(first, last);
}

template <class Map, class Key, class Value>
void erase_entry(Map& map, const Key& key, const Value& value) {
  map.erase(std::ranges::find(entries_under(map, key), value, &Map::value_type::second));
}

}  // namespace

std::string FileClaims::follow(const std::string& path) {
  const std::vector<std::string> heads = names_rotated_to(path);
  const std::scoped_lock lock(mutex_);
  const auto head = std::ranges::find_if(heads, [&](const std::string& one) { return names_.contains(one); });
  const auto [entry, added] = names_.try_emplace(path);
  Name& name = entry->second;
  if (added) {
    name.family = head == heads.end() ? path : names_.at(*head).family;
    by_family_.emplace(name.family, &name);
  }
  return name.family;
}

bool FileClaims::leave(const std::string& path, bool unless_last) {
  const std::scoped_lock lock(mutex_);
  if (unless_last && names_.size() == 1) return false;
  Name& name = names_.at(path);
  replace_marks(name, {});
  erase_entry(by_family_, name.family, &name);
  names_.erase(path);
  return true;
}

bool FileClaims::is_followed(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return names_.contains(path);
}

bool FileClaims::is_rotation_of_followed(const std::string& path) const {
  return is_rotation_of_any(path, [this](const std::string& live) { return is_followed(live); });
}

FileClaims::Rival FileClaims::find_rival(const std::string& path, const GenerationMark& mark) const {
  const Name& own = names_.at(path);
  const auto has = [&](const auto& entry, bool in_same_file) {
    return entry.second != &own && std::ranges::any_of(entry.second->marks, [&](const GenerationMark& other) {
             return other.signature.agrees_with(mark.signature) && (!in_same_file || other.id.may_be(mark.id));
           });
  };
  if (std::ranges::any_of(entries_under(by_inode_, mark.id.inode),
                          [&](const auto& entry) { return has(entry, true); })) {
    return Rival::same_file;
  }
  const auto family = entries_under(by_family_, own.family);
  return std::ranges::any_of(family, [&](const auto& entry) { return has(entry, false); }) ? Rival::same_content
                                                                                           : Rival::none;
}

FileClaims::Rival FileClaims::rival_for(const std::string& path, const GenerationMark& mark) const {
  const std::scoped_lock lock(mutex_);
  return find_rival(path, mark);
}

bool FileClaims::claim(const std::string& path, const GenerationMark& mark, bool despite_content) {
  const std::scoped_lock lock(mutex_);
  const Rival rival = find_rival(path, mark);
  if (rival == Rival::same_file || (rival == Rival::same_content && !despite_content)) return false;
  Name& name = names_.at(path);
  name.marks.push_back(mark);
  by_inode_.emplace(mark.id.inode, &name);
  return true;
}

void FileClaims::set(const std::string& path, std::vector<GenerationMark> marks, RotationHabits habits) {
  const std::scoped_lock lock(mutex_);
  Name& name = names_.at(path);
  name.habits = std::move(habits);
  replace_marks(name, std::move(marks));
}

RotationHabits FileClaims::habits_of(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  const auto found = names_.find(path);
  return found == names_.end() ? RotationHabits{} : found->second.habits;
}

void FileClaims::replace_marks(Name& name, std::vector<GenerationMark> marks) {
  for (const GenerationMark& mark : name.marks) erase_entry(by_inode_, mark.id.inode, &name);
  name.marks = std::move(marks);
  for (const GenerationMark& mark : name.marks) by_inode_.emplace(mark.id.inode, &name);
}

}  // namespace weir::detail::decoding
