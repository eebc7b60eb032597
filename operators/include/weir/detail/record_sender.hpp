// What the senders of whole records share. Whether a record is late depends only on its time and the watermark that it
// was read under, so the sender decides that.
#pragma once

#include "weir/detail/exchange.hpp"

namespace weir::detail {

/// `Tag` is what the operator needs of the record's place.
template <class K, class T, class Tag>
struct SentRecord {
  SentRecord(const KeyRef<K>& its_key, Time its_time, const Tag& its_tag, const T& value, ByteWriter& bytes)
      : key(its_key, bytes), time(its_time), tag(its_tag), record(value, bytes) {}

  using Saved = std::tuple<K, Time, Tag, T>;
  SentRecord(const KeyRef<K>& its_key, ByteReader& in, ByteWriter& bytes)
      : key(its_key, bytes), time(detail::load<Time>(in)), tag(detail::load<Tag>(in)), record(in, bytes) {}
  void save(ByteWriter& out, const ByteWriter& bytes) const {
    save_all(out, time, tag);
    record.save(out, bytes);
  }

  SentKey<K> key;
  Time time;
  Tag tag;
  Sent<T> record;
};

/// `Routing::send(route, batch, key, key_ref, record, meta)` files a record that is not late. A late one is reported,
/// unless `Routing::sends_late` is set: then it goes to `Routing::send_late(route, key, key_ref, record, meta)`.
template <class T, class KeyOf, class Routing>
class RecordSender final : public Sender {
 public:
  RecordSender(KeyOf key_of, Routing routing, std::span<Parcel* const> parcels, OperatorContext& context)
      : key_of_(std::move(key_of)),
        lateness_(context.lateness()),
        routing_(routing),
        route_(parcels),
        context_(context) {}

  [[gnu::flatten]] void push(const Batch& batch) override {
    for_each_record<T>(batch, [&](const T& record, const Meta& meta, [[maybe_unused]] std::size_t index) {
      if (meta.time < meta.stamp.watermark && meta.time < lateness_.horizon_of_reading(meta.stamp.watermark))
          [[unlikely]] {
        if constexpr (requires { requires Routing::sends_late; }) {
          const auto key = slot_.fill(key_of_, record);
          return routing_.send_late(route_, slot_.key(key_of_, record), key, record, meta);
        } else {
          return context_.report_late(meta.stamp, original_of<T>(context_, batch, index));
        }
      }
      const auto key = slot_.fill(key_of_, record);
      routing_.send(route_, batch, slot_.key(key_of_, record), key, record, meta);
    });
  }

 private:
  const KeyOf key_of_;
  const Lateness lateness_;
  const Routing routing_;
  Router<typename Routing::Parcel> route_;
  OperatorContext& context_;
  KeySlot<KeyOf> slot_;
};

}  // namespace weir::detail
