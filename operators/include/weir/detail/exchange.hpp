// What senders put in parcels, and how an operator works through one. Not thread-safe.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "weir/detail/emitter.hpp"
#include "weir/detail/key_selector.hpp"
#include "weir/detail/record_json.hpp"

namespace weir::detail {

/// An item that can go to another shard. It has a `key`, and saves and is made from the rest of its `Saved`.
template <class Item>
concept CrossesShards = requires { typename Item::Saved; };

/// `Extra` is what an operator needs of only some records, or only in some jobs. One that has no key of its own belongs
/// to the item of the same index.
template <class Item, class Extra>
struct ParcelOf final : Parcel {
  static Shape shape() { return shape_of<std::variant<typename Item::Saved, Extra>>(); }

  [[nodiscard]] bool empty() const override { return items.empty() && extras.empty(); }
  void clear() override {
    // One burst should not leave every pooled parcel that large.
    if (items.capacity() > 256 && items.size() < items.capacity() / 16) items = std::vector<Item>();
    if (extras.capacity() > 256 && extras.size() < extras.capacity() / 16) extras = std::vector<Extra>();
    if (bytes.capacity() > 16'384 && bytes.size() < bytes.capacity() / 16) bytes = ByteWriter();
    items.clear();
    extras.clear();
    bytes.clear();
  }

  void save([[maybe_unused]] StateWriter& writer) const override {
    if constexpr (CrossesShards<Item>) {
      for (std::size_t index = 0; index < items.size(); ++index) {
        const auto key = items[index].key.ref(bytes);
        ByteWriter& out = writer.entry(key.hash);
        detail::save(out, false);
        save_key<Key>(out, key.view);
        items[index].save(out, bytes);
        if (!extras_have_keys && index < extras.size()) save_all(out, true, extras[index]);
      }
      if constexpr (extras_have_keys) {
        for (const Extra& extra : extras) save_all(writer.entry(hash_key(extra.item.key)), true, extra);
      }
    }
  }

  void load([[maybe_unused]] std::string_view entries) override {
    if constexpr (CrossesShards<Item>) {
      if (!loading_) loading_ = std::make_unique<Loading>();
      for (ByteReader in(entries); !in.done();) {
        if (detail::load<bool>(in)) {
          detail::load(in, extras.emplace_back());
        } else {
          detail::load(in, loading_->key);
          items.emplace_back(ref_of(loading_->key, loading_->packer), in, bytes);
        }
      }
    }
  }

  std::vector<Item> items;
  std::vector<Extra> extras;
  /// Of the items' packed keys and records.
  ByteWriter bytes;

 private:
  using Key = typename decltype(Item::key)::Key;
  static constexpr bool extras_have_keys = requires(const Extra& extra) { extra.item.key; };

  /// It is reused, so that its strings keep their capacity.
  struct Loading {
    Key key{};
    KeyPacker<Key> packer;
  };
  std::unique_ptr<Loading> loading_;
};

/// Picks the parcel for the lane that owns a key.
template <class Kind>
class Router {
 public:
  explicit Router(std::span<Parcel* const> parcels) : parcels_(parcels) {}

  Kind& operator()(std::uint64_t key_hash) const {
    return static_cast<Kind&>(*parcels_[lane_of_group(group_of(key_hash), parcels_.size())]);
  }

 private:
  std::span<Parcel* const> parcels_;
};

/// A record as the `late` output shows it.
template <class T>
[[gnu::cold, gnu::noinline]] OriginalRecord original_of(OperatorContext& context, const Batch& batch,
                                                        std::size_t index) {
  OriginalRecord original = context.describe(batch, index);
  if (batch.origin == nullptr) original.json = json_of(static_cast<const T*>(batch.values)[index]);
  return original;
}

/// How many items each stage of `run_pipeline` is ahead of the next: enough work to cover a miss to memory.
inline constexpr std::size_t pipeline_lead = 12;

/// For each index from `first` to `end`: `lookup = begin(index)` prefetches buckets, each `narrow(lookup)` in turn
/// prefetches what is one pointer further, and `finish(index, lookup)` uses it all. The stages overlap, so that memory
/// and processor both stay busy. Stops early if `finish` returns false, and returns the first index not finished.
template <class Begin, class Finish, class... Narrow>
[[gnu::flatten]] std::size_t run_pipeline(std::size_t first, std::size_t end, Begin begin, Finish finish,
                                          Narrow... narrow) {
  constexpr std::size_t length = (sizeof...(Narrow) + 1) * pipeline_lead;
  std::array<decltype(begin(first)), std::bit_ceil(length + 1)> ring;
  for (std::size_t step = 0, count = end - first; step < count + length; ++step) {
    if (step < count) ring[step % ring.size()] = begin(first + step);
    std::size_t at = step;  // It wraps round until a stage has something to do.
    (((at -= pipeline_lead) < count ? narrow(ring[at % ring.size()]) : void()), ...);
    if ((at -= pipeline_lead) < count && !finish(first + at, ring[at % ring.size()])) return first + at + 1;
  }
  return end;
}

/// Calls `change(item, value)` for each of the parcel's items, with its key's value in `table`, prefetched.
template <class Table, class Kind, class Change>
void update_each(Table& table, Kind& parcel, Change change) {
  run_pipeline(
      0, parcel.items.size(),
      [&](std::size_t index) {
        const auto key = parcel.items[index].key.ref(parcel.bytes);
        table.prefetch_slot(key.hash);
        return key;
      },
      [&](std::size_t index, const auto& key) {
        table.update(key, [&](auto& value) { change(parcel.items[index], value); });
        return true;
      },
      [&](const auto& key) {
        table.prefetch_match(key.hash);
        table.prefetch_vacancy(pipeline_lead / 2);
      });
}

}  // namespace weir::detail
