// Sends whole records to their key's lane, for joins and `process`. Neither waits for a straggler's turn: whether a
// record is late depends only on its time and the watermark that it was read under.
#pragma once

#include "weir/detail/exchange.hpp"

namespace weir::detail {

template <class K, class Held>
struct KeyedRecord {
  K key;
  Held held;
};

/// `Held::of(record, meta)` makes what the operator keeps.
template <class T, class KeyOf, class Held>
class RecordSender final : public Sender {
 public:
  using Item = KeyedRecord<typename KeyOf::Key, Held>;

  RecordSender(KeyOf key_of, Duration lateness, std::span<Parcel* const> parcels, OperatorContext& context)
      : key_of_(std::move(key_of)), lateness_(lateness), route_(parcels), context_(context) {}

  void push(const Batch& batch) override {
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, std::size_t index) {
      if (meta.time + lateness_ < meta.stamp.watermark) [[unlikely]]
        return context_.report_late(meta.stamp, context_.describe(batch, index));
      const typename KeyOf::Key& key = key_of_(record);
      route_(hash_key(key)).items.push_back({key, Held::of(record, meta)});
    });
  }

 private:
  const KeyOf key_of_;
  Duration lateness_;
  Router<Item> route_;
  OperatorContext& context_;
};

}  // namespace weir::detail
