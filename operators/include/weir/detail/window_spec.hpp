// What both halves of a window operator are made from, and what passes between them.
#pragma once

#include "weir/detail/exchange.hpp"
#include "weir/detail/state/sliced_state.hpp"
#include "weir/detail/state/waiting_room.hpp"
#include "weir/window.hpp"

namespace weir::detail {

/// A key's share of a window: one record, or many folded together.
template <class K, class State>
struct SentPartial {
  template <class... From>
  SentPartial(const KeyRef<K>& its_key, ByteWriter& bytes, Time its_time, From&&... from)
      : key(its_key, bytes), time(its_time), state(std::forward<From>(from)...) {}

  using Saved = SliceEntry<K, State>;
  SentPartial(const KeyRef<K>& its_key, ByteReader& in, ByteWriter& bytes)
      : key(its_key, bytes), time(detail::load<Time>(in)), state(detail::load<State>(in)) {}
  void save(ByteWriter& out, const ByteWriter& /*bytes*/) const { save_all(out, time, state); }

  [[no_unique_address]] SentKey<K> key;
  Time time;
  State state;
};

/// A record whose effect depends on just when it is applied.
template <class Item>
struct Straggler {
  Stamp stamp;
  Item item;
  /// Filled in if it may turn out late.
  OriginalRecord original;
  /// If set, it has been counted, and has yet to correct the windows that end from then on.
  std::optional<Time> corrects_from;
};
template <class Item>
WEIR_RECORD(Straggler<Item>, stamp, item, original, corrects_from)

/// Each lane has its own copy.
template <class T, class KeyOfType, class AggregationType, class Windows>
struct WindowSpec {
  using Input = T;
  using KeyOf = KeyOfType;
  using Key = typename KeyOf::Key;
  using Aggregation = AggregationType;
  using State = typename Aggregation::State;
  using Result = typename Aggregation::Result;
  using Late = Straggler<SliceEntry<Key, State>>;
  using Parcel = ParcelOf<SentPartial<Key, State>, Late>;

  void send(Parcel& parcel, const KeyRef<Key>& key, const T& record, const Meta& meta) const {
    send(parcel, key, record, meta, meta.time);
  }
  void send(Parcel& parcel, const KeyRef<Key>& key, const T& record, const Meta& meta, Time filed_under) const {
    aggregation.add(parcel.items.emplace_back(key, parcel.bytes, filed_under).state, record, meta);
  }

  [[gnu::cold]] Late& send_straggler(Parcel& parcel, const KeyRef<Key>& key, const T& record, const Meta& meta) const {
    Late& straggler = parcel.extras.emplace_back();
    straggler.stamp = meta.stamp;
    unpack_key(key.view, straggler.item.key);
    straggler.item.time = meta.time;
    aggregation.add(straggler.item.state, record, meta);
    return straggler;
  }

  KeyOf key_of;
  Aggregation aggregation;
  Windows windows;
  WindowOptions options;
};

/// Makes a window operator's rows.
template <class Row>
class WindowRows {
 public:
  using Key = decltype(Row::key);
  using Result = decltype(Row::value);

  WindowRows(Step& output, OperatorContext& context) : rows_(output), context_(context) {}

  void add_result(KeyView<Key> key, Time start, Time end, Result&& value) {
    add(meta_of(key, start, end), key, start, end, std::move(value), Change::result);
  }

  void add_early(KeyView<Key> key, Time start, Time end, Time as_of, Result&& value) {
    add(meta_of(key, start, as_of), key, start, end, std::move(value), Change::early);
  }

  [[gnu::cold]] void add_change(const Stamp& cause, KeyView<Key> key, Time start, Time end, Result&& value,
                                Change change) {
    context_.count_correction();
    add({end - Duration{1}, cause}, key, start, end, std::move(value), change);
  }

  void flush() { rows_.flush(); }

 private:
  Meta meta_of(KeyView<Key> key, Time start, Time as_of) {
    return derived_meta(as_of - Duration{1}, absorb_key(absorb_packed_key<Key>(key, scratch_), start));
  }

  void add(const Meta& meta, KeyView<Key> key, Time start, Time end, Result&& value, Change change) {
    rows_.add_in_place(meta, [&](Row& row) {
      unpack_key(key, row.key);
      row.start = start;
      row.end = end;
      if constexpr (is_live_row<Row>) row.as_of = meta.time + Duration{1};
      if constexpr (std::is_move_assignable_v<Result>) {
        row.value = std::move(value);
      } else {
        std::destroy_at(&row.value);
        std::construct_at(&row.value, std::move(value));
      }
      row.change = change;
    });
  }

  Emitter<Row> rows_;
  OperatorContext& context_;
  Key scratch_{};
};

template <class Spec, class SenderKind, class OperatorKind>
class WindowFactory final : public OperatorFactory {
 public:
  explicit WindowFactory(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t /*inlet*/) const override {
    return std::unique_ptr<Parcel>(new typename Spec::Parcel());
  }
  std::unique_ptr<Sender> make_sender(std::size_t /*inlet*/, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return std::unique_ptr<Sender>(new SenderKind(spec_, parcels, context));
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const override {
    return std::unique_ptr<Operator>(new OperatorKind(spec_, *outputs[0], context));
  }
  [[nodiscard]] StateShapes shapes() const override {
    return {shape_of<typename Spec::Key>(),
            shape_of<typename OperatorKind::SavedEntry>(),
            shape_of<typename OperatorKind::SavedTransient>(),
            {Spec::Parcel::shape()}};
  }
  [[nodiscard]] bool corrects() const override { return true; }

 private:
  Spec spec_;
};

}  // namespace weir::detail
