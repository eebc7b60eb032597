#include "commits/window_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "weir/internal/field_access.hpp"
#include "weir/internal/shortened.hpp"

namespace weir::detail {
namespace {

// Twice what the page draws, so that a key which a correction takes down has a successor.
constexpr std::size_t ranked_keys = 16;
constexpr std::size_t ranked_key_bytes = 2'000;

bool is_figure(const Field& field) { return FieldType::int8 <= field.type && field.type <= FieldType::decimal; }

const Field* field_of_type(const Schema& schema, std::string_view name, FieldType type) {
  const auto found = std::ranges::find(schema.fields, name, &Field::name);
  return found != schema.fields.end() && found->type == type ? &*found : nullptr;
}

void insert_ranked(Ranking::Entry entry, std::vector<Ranking::Entry>& entries) {
  const auto place = std::ranges::upper_bound(entries, entry.figure, std::greater(), &Ranking::Entry::figure);
  entries.insert(place, std::move(entry));
  if (entries.size() > ranked_keys) entries.pop_back();
}

}  // namespace

std::optional<WindowFields> WindowFields::of(const Schema& schema) {
  WindowFields fields;
  fields.stride_ = schema.stride;
  fields.end_ = field_of_type(schema, "window_end", FieldType::time);
  fields.change_ = field_of_type(schema, "change", FieldType::change);
  fields.has_early_rows_ = field_of_type(schema, "as_of", FieldType::time) != nullptr;
  for (std::size_t index = 0; index < schema.fields.size(); ++index) {
    const Field& field = schema.fields[index];
    if (field.name == "window_start" || field.name == "window_end") continue;
    const bool is_key =
        schema.key_fields.empty() ? field.type == FieldType::text : std::ranges::count(schema.key_fields, index) > 0;
    if (is_key) fields.keys_.push_back(&field);
    if (!is_key && fields.figure_ == nullptr && is_figure(field)) fields.figure_ = &field;
  }
  if (fields.end_ == nullptr || fields.end_->optional || fields.figure_ == nullptr) return std::nullopt;
  return fields;
}

void WindowFields::describe(LatestRows& latest) const {
  latest.figure = figure_->name;
  for (const Field* key : keys_) latest.key_fields.push_back(key->name);
}

Change WindowFields::change_of(const void* row) const {
  const Change* change = change_ != nullptr ? field_value<Change>(*change_, row) : nullptr;
  return change != nullptr ? *change : Change::result;
}

std::optional<double> WindowFields::figure_of(const void* row) const {
  return with_field_type(figure_->type, [&]<class T>(std::type_identity<T>) -> std::optional<double> {
    const T* value = field_value<T>(*figure_, row);
    if (value == nullptr) return std::nullopt;
    // `to_double` rounds better, but goes through text for a large sum.
    if constexpr (std::is_same_v<T, Decimal>) return static_cast<double>(value->units()) / Decimal::units_per_one;
    if constexpr (std::is_arithmetic_v<T>) {
      if (std::isfinite(static_cast<double>(*value))) return static_cast<double>(*value);
    }
    return std::nullopt;
  });
}

std::string WindowFields::key_of(const void* row) const {
  std::string key;
  for (const Field* field : keys_) {
    if (field != keys_.front()) key += ", ";
    append_field_text(*field, row, key);
  }
  return shortened(key, ranked_key_bytes);
}

Time WindowFields::sent_at(const void* row, const Meta& meta) const {
  const Change change = change_of(row);
  return change == Change::correction || change == Change::retraction ? meta.stamp.watermark : meta.time;
}

bool WindowFields::rank(const Rows& rows, Ranking& ranking) const {
  if (keys_.empty()) return false;
  const auto end_of = [&](std::size_t index) { return *field_value<Time>(*end_, rows.data + index * stride_); };
  Time newest = ranking.window_end;
  for (std::size_t index = 0; index < rows.count; ++index) newest = std::max(newest, end_of(index));
  bool changed = std::exchange(ranking.window_end, newest) != newest;
  std::vector<Ranking::Entry>& entries = ranking.entries;
  if (changed) entries.clear();

  for (std::size_t index = 0; index < rows.count; ++index) {
    if (end_of(index) != newest) continue;
    const void* row = rows.data + index * stride_;
    const Change change = change_of(row);
    const std::optional<double> figure = change == Change::retraction ? std::nullopt : figure_of(row);
    const bool enters = figure && (entries.size() < ranked_keys || *figure > entries.back().figure);
    const bool may_replace = change != Change::result || has_early_rows_;
    if (!enters && !may_replace) continue;
    std::string key = key_of(row);
    changed |= std::erase_if(entries, [&](const Ranking::Entry& entry) { return entry.key == key; }) > 0 || enters;
    if (figure) insert_ranked({std::move(key), *figure}, entries);
  }
  return changed;
}

void merge_ranking(const Ranking& from, Ranking& into) {
  if (from.window_end > into.window_end) into = {.window_end = from.window_end, .entries = {}};
  if (from.window_end != into.window_end) return;
  for (const Ranking::Entry& entry : from.entries) insert_ranked(entry, into.entries);
}

}  // namespace weir::detail
