// The half of a tumbling or sliding window that runs before the exchange. It folds records into slices of its own,
// so that a key crosses between workers once a slice, unless keys repeat too seldom for that to pay.
#pragma once

#include "weir/detail/slices.hpp"
#include "weir/detail/window_spec.hpp"

namespace weir::detail {

/// Decides from the recent past whether folding pays.
class FoldingPolicy {
 public:
  [[nodiscard]] bool folding() const { return forward_left_ == 0; }
  [[nodiscard]] std::size_t held() const { return held_; }
  void forwarded(std::size_t records) { forward_left_ -= std::min(forward_left_, records); }
  void flushed(std::size_t entries) { held_ -= entries; }
  /// Returns whether everything held should be sent now.
  bool folded(std::size_t records, std::size_t new_entries, bool out_of_memory);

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
        slices_(slicing_of(spec_.windows), memory_) {}

  void push(const Batch& batch) override {
    if (!policy_.folding()) {
      forward(batch);
      policy_.forwarded(batch.size);
      return;
    }
    const std::size_t added = fold(batch);
    const bool out_of_memory = memory_.bytes() > most_bytes_;
    if (!policy_.folded(batch.size, added, out_of_memory)) return;
    flush(plus_infinity);
    if (out_of_memory || !policy_.folding()) slices_.release_spare();
  }

  void flush(Time watermark) override {
    for (auto* oldest = slices_.oldest(); oldest && oldest->slice.first_close <= watermark; oldest = slices_.oldest()) {
      for (auto& entry : oldest->content) {
        const KeyRef<Key> key = entry.key.ref();
        auto& parcel = route_(key.hash);
        parcel.items.emplace_back(key, parcel.bytes, oldest->slice.start, std::move(entry.value));
      }
      policy_.flushed(oldest->content.size());
      slices_.drop_oldest();
    }
  }

  [[nodiscard]] std::size_t entries() const override { return policy_.held(); }

 private:
  using T = typename Spec::Input;
  using Key = typename Spec::Key;
  using Table = DenseTable<Key, typename Spec::State>;

  /// Returns how many entries it added.
  std::size_t fold(const Batch& batch) {
    if (batch.origin != nullptr) {
      const Origin::Bounds& bounds = batch.origin->bounds;
      auto& [slice, table] = slices_.at(batch.meta[0].time);
      if (slice.start <= bounds.earliest && bounds.latest < slice.end && bounds.watermark < slice.first_close) {
        return fold_into(table, batch);
      }
    }
    return fold_into_several(batch);
  }

  [[gnu::always_inline]] void fold_one(Table& table, std::uint32_t guess, const T& record, const Meta& meta,
                                       std::size_t index) {
    if (!table.confirms(guess, keys_[index].view(spec_.key_of, record))) [[unlikely]] {
      guess = find_or_add(table, record, index);
    }
    auto& entry = table[guess];
    spec_.aggregation.add(entry.value, record, meta);
    table.measure(entry);
  }
  [[gnu::noinline]] std::uint32_t find_or_add(Table& table, const T& record, std::size_t index) {
    return table.find_or_add(keys_[index].ref(spec_.key_of, record));
  }

  /// The usual case when slices are longer than the disorder: one open slice takes the whole batch.
  [[gnu::noinline]] std::size_t fold_into(Table& table, const Batch& batch) {
    std::array<std::uint32_t, batch_capacity> guesses;
    const auto guesser = table.guesser();
    for_each_record<T, true>(batch, [&](const T& record, const Meta&, std::size_t index) {
      guesses[index] = guesser(keys_[index].fill(spec_.key_of, record).hash);
    });
    const std::size_t before = table.size();
    for_each_record<T, true>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      fold_one(table, guesses[index], record, meta, index);
    });
    return table.size() - before;
  }

  /// Each pass prefetches what the next one reads.
  [[gnu::noinline]] std::size_t fold_into_several(const Batch& batch) {
    struct Lookup {
      /// Null for a straggler.
      Table* table;
      std::uint64_t hash;
    };
    std::array<Lookup, batch_capacity> lookups;
    std::array<std::uint32_t, batch_capacity> guesses;
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      auto& [slice, table] = slices_.at(meta.time);
      const std::uint64_t hash = keys_[index].fill(spec_.key_of, record).hash;
      table.prefetch_slot(hash);
      lookups[index] = {slice.first_close <= meta.stamp.watermark ? nullptr : &table, hash};
    });
    for (std::size_t index = 0, size = batch.size; index < size; ++index) {
      const auto [table, hash] = lookups[index];
      guesses[index] = table == nullptr ? no_entry : table->guesser()(hash);
    }

    std::size_t added = 0;
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      Table* const table = lookups[index].table;
      if (table == nullptr) [[unlikely]] {
        return straggle(batch, index, keys_[index].ref(spec_.key_of, record));
      }
      const std::size_t before = table->size();
      fold_one(*table, guesses[index], record, meta, index);
      added += table->size() - before;
    });
    return added;
  }

  [[gnu::noinline]] void forward(const Batch& batch) {
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      const KeyRef<Key> key = keys_[0].fill(spec_.key_of, record);
      if (meta.time < meta.stamp.watermark && slice_at(spec_.windows, meta.time).first_close <= meta.stamp.watermark)
          [[unlikely]] {
        return straggle(batch, index, key);
      }
      spec_.send(route_(key.hash), key, record, meta);
    });
  }

  /// One of the record's windows had closed when it was read.
  [[gnu::noinline, gnu::cold]] void straggle(const Batch& batch, std::size_t index, KeyRef<Key> key) {
    const Meta& meta = batch.meta[index];
    const Slice slice = slice_at(spec_.windows, meta.time);
    const Time forgotten_until = meta.stamp.watermark - spec_.options.lateness;
    if (slice.last_close <= forgotten_until)
      return context_.report_late(meta.stamp, original_of<T>(context_, batch, index));
    if (slice.first_close <= forgotten_until) context_.count_partly_late();
    spec_.send_straggler(route_(key.hash), key, static_cast<const T*>(batch.values)[index], meta);
  }

  const Spec spec_;
  Router<typename Spec::Parcel> route_;
  OperatorContext& context_;
  StateMemory& memory_;
  const std::size_t most_bytes_;
  SliceMap<Table> slices_;
  std::array<KeySlot<typename Spec::KeyOf>, batch_capacity> keys_;
  FoldingPolicy policy_;
};

}  // namespace weir::detail
