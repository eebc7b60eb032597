// The half of a tumbling, sliding or calendar window that runs before the exchange. It folds records into slices of
// its own, so that a key crosses between workers once a slice, unless keys repeat too seldom for that to pay.
#pragma once

#include "weir/detail/folded_slices.hpp"
#include "weir/detail/window_grid.hpp"
#include "weir/detail/window_spec.hpp"

namespace weir::detail {

/// Decides from the recent past whether folding pays.
class FoldingPolicy {
 public:
  [[nodiscard]] bool folding() const { return forward_left_ == 0; }
  [[nodiscard]] std::size_t held() const { return held_; }
  void forwarded(std::size_t records) { forward_left_ -= std::min(forward_left_, records); }
  void flushed(std::size_t entries) { held_ -= entries; }
  /// Returns whether everything held should be sent now. `new_cells` is the room that was made for entries.
  bool folded(std::size_t records, std::size_t new_entries, std::size_t new_cells, bool out_of_memory);

 private:
  std::size_t held_ = 0;
  std::size_t trial_records_ = 0;
  std::size_t trial_entries_ = 0;
  std::size_t forward_left_ = 0;
};

template <class Spec>
class FixedWindowSender final : public Sender {
 public:
  FixedWindowSender(Spec spec, std::span<Parcel* const> parcels, OperatorContext& context)
      : spec_(std::move(spec)),
        route_(parcels),
        context_(context),
        memory_(context.state().memory()),
        most_bytes_(context.cache_budget()),
        slices_(spec_.windows.steps(), memory_, most_bytes_) {}

  void push(const Batch& batch) override {
    if (!policy_.folding()) {
      forward(batch);
      policy_.forwarded(batch.size);
      return;
    }
    const std::size_t cells = slices_.cells();
    const std::size_t added = fold(batch);
    const bool out_of_memory = std::exchange(ran_out_of_room_, false) || memory_.bytes() > most_bytes_;
    const bool is_full = policy_.folded(batch.size, added, slices_.cells() - cells, out_of_memory);
    // Where keys come and go, as ids do, each new slice makes room for all the earlier slices' keys and uses none of
    // it.
    const bool is_sparse = slices_.cells() > 2 * policy_.held() + cells_for_a_new_dictionary;
    if (!is_full && !is_sparse) return;
    flush(plus_infinity);
    if (out_of_memory || !policy_.folding()) slices_.release_spare();
  }

  void flush(Time watermark) override {
    policy_.flushed(slices_.take_until(watermark, [&](const KeyRef<Key>& key, Time start, State&& state) {
      auto& parcel = route_(key.hash);
      parcel.items.emplace_back(key, parcel.bytes, start, std::move(state));
    }));
  }

  [[nodiscard]] std::size_t entries() const override { return policy_.held(); }

 private:
  using T = typename Spec::Input;
  using Key = typename Spec::Key;
  using State = typename Spec::State;
  using Folded = FoldedSlice<State>;
  /// For each record, the likeliest number of its key in the dictionary.
  using Guesses = std::array<std::uint32_t, batch_capacity>;
  /// Until its keys have come round again, disorder leaves any dictionary's slices mostly empty.
  static constexpr std::size_t cells_for_a_new_dictionary = 32'768;

  /// Returns how many entries it added.
  std::size_t fold(const Batch& batch) {
    if (batch.origin != nullptr) {
      const Origin::Bounds& bounds = batch.origin->bounds;
      auto& [slice, folded] = slices_.at(bounds.latest);
      if (slice.start <= bounds.earliest && bounds.watermark < slice.first_close) return fold_into(folded, batch);
    }
    return fold_into_several(batch);
  }

  /// Where one slice's records go. Valid until the dictionary or the slice grows.
  struct Target {
    typename Folded::Writer cells;
    const typename FoldedSlices<Key, State>::Dictionary::Entry* keys;
  };
  Target target_of(Folded& slice) { return {slice.writer(), slices_.keys().begin()}; }

  /// `key` is a guess.
  std::size_t fold_one(Folded& slice, Target& target, std::uint32_t key, const Batch& batch, const T& record,
                       std::size_t index) {
    if (key >= target.cells.size || !target.keys[key].key.equals(keys_[index].view(spec_.key_of, record)))
        [[unlikely]] {
      key = find_room(slice, batch, record, index);
      target = target_of(slice);
      if (key == no_entry) return 0;
    }
    return target.cells.update(key, [&](State& state) {
      if constexpr (Spec::Aggregation::reads_meta) {
        spec_.aggregation.add(state, record, batch.meta()[index]);
      } else {
        spec_.aggregation.add(state, record, Meta{});
      }
    });
  }

  /// Returns the key's number, or sends the record on as it is and returns `no_entry`.
  [[gnu::noinline, gnu::flatten]] std::uint32_t find_room(Folded& slice, const Batch& batch, const T& record,
                                                          std::size_t index) {
    const KeyRef<Key> key = keys_[index].ref(spec_.key_of, record);
    const std::uint32_t number = slices_.keys().find_or_add(key);
    if (number < slice.size() || slices_.make_room(slice)) return number;
    ran_out_of_room_ = true;
    spec_.send(route_(key.hash), key, record, batch.meta()[index]);
    return no_entry;
  }

  /// Each pass prefetches what the next one reads. Short passes also let the processor overlap more records.
  template <class SliceOf>
  Guesses guess_keys(const Batch& batch, std::size_t cells, SliceOf slice_of) {
    constexpr std::size_t bytes_in_cache = 256 << 10;
    std::array<std::uint64_t, batch_capacity> hashes;
    const auto& dictionary = slices_.keys();
    for_each_record<T, true>(batch, [&](const T& record, std::size_t index) {
      hashes[index] = keys_[index].fill(spec_.key_of, record).hash;
      dictionary.prefetch_slot(hashes[index]);
    });
    Guesses guesses;
    const auto guesser = dictionary.guesser();
#pragma GCC unroll 4
    for (std::size_t index = 0, size = batch.size; index < size; ++index) guesses[index] = guesser(hashes[index]);
    if (dictionary.size() * sizeof(StoredKey<Key>) + cells * sizeof(State) <= bytes_in_cache) return guesses;
    for (std::size_t index = 0, size = batch.size; index < size; ++index) {
      dictionary.prefetch_entry(guesses[index]);
      slice_of(index).prefetch(guesses[index]);
    }
    return guesses;
  }

  /// The usual case when slices are longer than the disorder: one open slice takes the whole batch, which then needs
  /// no stamps.
  [[gnu::noinline, gnu::flatten]] std::size_t fold_into(Folded& slice, const Batch& batch) {
    const Guesses guesses =
        guess_keys(batch, slice.size(), [&](std::size_t /*index*/) -> const Folded& { return slice; });
    std::size_t added = 0;
    Target target = target_of(slice);
    for_each_record<T, true>(batch, [&](const T& record, std::size_t index) {
      added += fold_one(slice, target, guesses[index], batch, record, index);
    });
    return added;
  }

  [[gnu::noinline, gnu::flatten]] std::size_t fold_into_several(const Batch& batch) {
    std::array<typename SliceMap<Folded>::Item*, batch_capacity> slices;
    const Meta* const meta = batch.meta();
    for (std::size_t index = 0, size = batch.size; index < size; ++index) slices[index] = &slices_.at(meta[index].time);
    const Guesses guesses =
        guess_keys(batch, slices_.cells(), [&](std::size_t index) -> const Folded& { return slices[index]->content; });
    std::size_t added = 0;
    for_each_record<T>(batch, [&](const T& record, std::size_t index) {
      if (slices[index]->slice.first_close <= meta[index].stamp.watermark) [[unlikely]] {
        return straggle(batch, index, keys_[index].ref(spec_.key_of, record));
      }
      Target target = target_of(slices[index]->content);
      added += fold_one(slices[index]->content, target, guesses[index], batch, record, index);
    });
    return added;
  }

  [[gnu::noinline, gnu::flatten]] void forward(const Batch& batch) {
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      const KeyRef<Key> key = keys_[0].fill(spec_.key_of, record);
      if (meta.time < meta.stamp.watermark && spec_.windows.step_at(meta.time).first_close <= meta.stamp.watermark)
          [[unlikely]] {
        return straggle(batch, index, key);
      }
      spec_.send(route_(key.hash), key, record, meta);
    });
  }

  /// One of the record's windows, or its step, had closed when it was read.
  [[gnu::noinline, gnu::cold]] void straggle(const Batch& batch, std::size_t index, KeyRef<Key> key) {
    const Meta& meta = batch.meta()[index];
    const T& record = static_cast<const T*>(batch.values)[index];
    const Slice slice = spec_.windows.slice_at(meta.time);
    // Only its step has closed, so it counts from the one that was open then.
    if (slice.first_close > meta.stamp.watermark)
      return spec_.send(route_(key.hash), key, record, meta, meta.stamp.watermark);
    const Time forgotten_until = context_.lateness().horizon_of_reading(meta.stamp.watermark);
    if (slice.last_close <= forgotten_until)
      return context_.report_late(meta.stamp, original_of<T>(context_, batch, index));
    if (slice.first_close <= forgotten_until) context_.count_partly_late();
    spec_.send_straggler(route_(key.hash), key, record, meta);
  }

  const Spec spec_;
  Router<typename Spec::Parcel> route_;
  OperatorContext& context_;
  StateMemory& memory_;
  const std::size_t most_bytes_;
  FoldedSlices<Key, State> slices_;
  /// A record of the batch in hand found no room in its slice.
  bool ran_out_of_room_ = false;
  std::array<KeySlot<typename Spec::KeyOf>, batch_capacity> keys_;
  FoldingPolicy policy_;
};

}  // namespace weir::detail
