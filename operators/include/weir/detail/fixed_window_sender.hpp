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
  void forwarded(std::size_t records) { forward_left_ -= std::min(forward_left_, records); }
  void flushed(std::size_t entries) { held_ -= entries; }
  /// Returns whether everything held should be sent now.
  bool folded(std::size_t records, std::size_t new_entries);

 private:
  std::size_t held_ = 0;
  std::size_t trial_records_ = 0;
  std::size_t trial_entries_ = 0;
  std::size_t forward_left_ = 0;
};

/// Lets several passes over a batch see its keys while the user's function is called once a record.
template <class T, class KeyOf>
class BatchKeys {
 public:
  using Key = typename KeyOf::Key;

  void clear() { computed_.clear(); }

  const Key& add(const KeyOf& key_of, const T& record) {
    if constexpr (!is_field) computed_.add([&] { return key_of(record); });
    return at(key_of, record, computed_.size() - 1);
  }

  [[nodiscard]] const Key& at(const KeyOf& key_of, const T& record, std::size_t index) const {
    if constexpr (is_field) {
      return key_of(record);
    } else {
      return computed_.data()[index];
    }
  }

 private:
  static constexpr bool is_field =
      std::is_reference_v<decltype(std::declval<const KeyOf&>()(std::declval<const T&>()))>;

  BatchBuffer<Key> computed_;
};

template <class Spec>
class FixedWindowSender final : public Sender {
 public:
  FixedWindowSender(Spec spec, std::span<Parcel* const> parcels, OperatorContext& context)
      : spec_(std::move(spec)), route_(parcels), context_(context), slices_(spec_.windows) {}

  void push(const Batch& batch) override {
    if (!policy_.folding()) {
      forward(batch);
      policy_.forwarded(batch.size);
    } else if (policy_.folded(batch.size, fold(batch))) {
      flush(plus_infinity);
    }
  }

  void flush(Time watermark) override {
    for (auto* oldest = slices_.oldest(); oldest && oldest->slice.first_close <= watermark; oldest = slices_.oldest()) {
      for (auto& [key, state] : oldest->content) {
        route_(hash_key(key)).items.push_back({std::move(key), oldest->slice.start, std::move(state)});
      }
      policy_.flushed(oldest->content.size());
      slices_.drop_oldest();
    }
  }

  [[nodiscard]] StateSize size() const override {
    StateSize total;
    const std::size_t samples = 256 / (slices_.items().size() + 1);
    for (const auto& [start, item] : slices_.items()) {
      total.entries += item.content.size();
      total.bytes += sizeof item + item.content.bytes(samples);
    }
    return total;
  }

 private:
  using T = typename Spec::Input;
  using Key = typename Spec::Key;
  using State = typename Spec::State;
  using Item = typename Spec::Item;
  using Table = DenseTable<Key, State>;

  /// Returns how many entries it added.
  std::size_t fold(const Batch& batch) {
    keys_.clear();
    if (batch.origin != nullptr) {
      const Origin::Bounds& bounds = batch.origin->bounds;
      auto& [slice, table] = slices_.at(batch.meta[0].time);
      if (slice.start <= bounds.earliest && bounds.latest < slice.end && bounds.watermark < slice.first_close) {
        return fold_into(table, batch);
      }
    }
    return fold_into_several(batch);
  }

  /// The usual case when slices are longer than the disorder: one open slice takes the whole batch.
  [[gnu::noinline]] std::size_t fold_into(Table& table, const Batch& batch) {
    std::array<std::uint32_t, batch_capacity> guesses;
    const auto guesser = table.guesser();
    for_each_record<T, true>(batch, [&](const T& record, const Meta&, std::size_t index) {
      guesses[index] = guesser(hash_key(keys_.add(spec_.key_of, record)));
    });
    const std::size_t before = table.size();
    for_each_record<T, true>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      spec_.aggregation.add(table.confirm(guesses[index], keys_.at(spec_.key_of, record, index)), record, meta);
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
      const std::uint64_t hash = hash_key(keys_.add(spec_.key_of, record));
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
        return straggle(batch, index);
      }
      const std::size_t before = table->size();
      spec_.aggregation.add(table->confirm(guesses[index], keys_.at(spec_.key_of, record, index)), record, meta);
      added += table->size() - before;
    });
    return added;
  }

  [[gnu::noinline]] void forward(const Batch& batch) {
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      if (meta.time < meta.stamp.watermark && slice_at(spec_.windows, meta.time).first_close <= meta.stamp.watermark)
          [[unlikely]] {
        return straggle(batch, index);
      }
      const Key& key = spec_.key_of(record);
      spec_.lift(route_(hash_key(key)).items.emplace_back(), key, record, meta);
    });
  }

  /// One of the record's windows had closed when it was read.
  [[gnu::noinline, gnu::cold]] void straggle(const Batch& batch, std::size_t index) {
    const Meta& meta = batch.meta[index];
    const Slice slice = slice_at(spec_.windows, meta.time);
    const Time forgotten_until = meta.stamp.watermark - spec_.options.lateness;
    if (slice.last_close <= forgotten_until) return context_.report_late(meta.stamp, context_.describe(batch, index));
    if (slice.first_close <= forgotten_until) context_.count_partly_late();
    const T& record = static_cast<const T*>(batch.values)[index];
    const Key& key = spec_.key_of(record);
    Straggler<Item>& straggler = route_(hash_key(key)).stragglers.emplace_back();
    straggler.stamp = meta.stamp;
    spec_.lift(straggler.item, key, record, meta);
  }

  const Spec spec_;
  Router<Item> route_;
  OperatorContext& context_;
  SliceMap<Table> slices_;
  BatchKeys<T, decltype(Spec::key_of)> keys_;
  FoldingPolicy policy_;
};

}  // namespace weir::detail
