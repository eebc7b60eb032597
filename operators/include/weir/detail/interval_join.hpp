// The interval join. Each side keeps its records by key and time, and looks up the other's as they arrive.
#pragma once

#include <variant>

#include "weir/detail/record_sender.hpp"
#include "weir/detail/state/timed_table.hpp"
#include "weir/detail/state/timeline.hpp"
#include "weir/join.hpp"

namespace weir::detail {

template <class T>
struct JoinRecord {
  static JoinRecord of(const T& value, const Meta& meta) {
    return {meta.time, identity_of(meta.stamp.place) << 1, value};
  }

  [[nodiscard]] std::uint64_t identity() const { return tag >> 1; }
  [[nodiscard]] bool matched() const { return (tag & 1) != 0; }
  void mark_matched() { tag |= 1; }

  Time time;
  /// One word for both, which lets a small record's entry fit one cache line.
  std::uint64_t tag = 0;
  T record{};
};
template <class T>
WEIR_RECORD(JoinRecord<T>, time, tag, record)

template <class Key, class Left, class Right>
class JoinOperator final : public Operator {
 public:
  /// A key with no records has been erased from that side.
  using SavedEntry =
      std::variant<std::tuple<Key, std::vector<JoinRecord<Left>>>, std::tuple<Key, std::vector<JoinRecord<Right>>>>;

  JoinOperator(const JoinOptions& options, Step& output)
      : lateness_(options.lateness),
        left_{options.lower, options.upper, options.kind == JoinKind::left || options.kind == JoinKind::full, {}},
        right_{-options.upper, -options.lower, options.kind == JoinKind::right || options.kind == JoinKind::full, {}},
        rows_(output) {}

  bool accept(std::size_t inlet, Parcel& parcel) override {
    const bool done = inlet == 0 ? accept<true>(left_, right_, parcel) : accept<false>(right_, left_, parcel);
    rows_.flush();
    return done;
  }

  bool advance(const Stamp& frontier, Time /*last_time*/) override {
    // No record that is not late can be earlier than this.
    const Time horizon = held_back(frontier.watermark, lateness_);
    const bool done = expire<true>(left_, horizon) && expire<false>(right_, horizon);
    rows_.flush();
    return done;
  }

  [[nodiscard]] StateSize size() const override {
    const StateSize left = left_.table.measure();
    const StateSize right = right_.table.measure();
    return {left.entries + right.entries, left.bytes + right.bytes};
  }

  [[nodiscard]] std::size_t changed_entries() const override {
    return left_.table.changed_entries() + right_.table.changed_entries();
  }

  void save(StateWriter& out, bool everything) override {
    left_.save(out, everything, 0);
    right_.save(out, everything, 1);
  }

  void resume_at(Time /*watermark*/) override {}
  void load_entry(ByteReader& in) override { detail::load<bool>(in) ? right_.load(in) : left_.load(in); }

 private:
  using Row = Joined<Key, Left, Right>;

  template <class T>
  struct Side {
    using Records = Timeline<JoinRecord<T>, 1>;

    /// The first horizon at which nothing can match a record of that time.
    [[nodiscard]] Time expiry(Time time) const { return time + to + Duration{1}; }
    [[nodiscard]] Time next_due(Records& records) const {
      return records.size() == 0 ? plus_infinity : expiry(records.first()->time);
    }

    void save(StateWriter& out, bool everything, std::uint8_t side) {
      table.save(out, everything, [side](ByteWriter& bytes, const Key& key, const Timed<Records>& records) {
        save_all(bytes, side, key);
        records.state.save(bytes);
      });
    }

    void load(ByteReader& in) {
      const auto key = detail::load<Key>(in);
      Records records = Records::load(in);
      const Time due = next_due(records);
      table.restore(key, std::move(records), due);
    }

    /// A record matches the other side's from `time + from` to `time + to`.
    Duration from;
    Duration to;
    bool emits_unmatched;
    TimedTable<Key, Records> table;
  };

  static bool can_match(const Key& key) {
    if constexpr (is_optional<Key>) return key.has_value();
    return true;
  }

  template <bool IsLeft, class Own, class Other>
  bool accept(Side<Own>& own, Side<Other>& other, Parcel& parcel) {
    auto& items = static_cast<ParcelOf<KeyedRecord<Key, JoinRecord<Own>>>&>(parcel).items;
    pairs_ = 0;
    next_item_ = run_pipeline(
        next_item_, items.size(),
        [&](std::size_t index) {
          const std::uint64_t hash = hash_key(items[index].key);
          own.table.prefetch_slot(hash);
          other.table.prefetch_slot(hash);
          return hash;
        },
        [&](std::uint64_t hash) {
          other.table.prefetch_match(hash);
          own.table.prefetch_vacancy(pipeline_lead);
        },
        [&](std::size_t index, std::uint64_t hash) {
          auto& [key, held] = items[index];
          if (can_match(key)) match<IsLeft>(own, other, key, hash, held);
          const std::uint32_t entry = own.table.find_or_add(key, hash);
          own.table.arm(entry, own.expiry(held.time));
          own.table[entry].value.state.insert(std::move(held));
          return pairs_ < 4 * work_quantum;
        });
    if (next_item_ < items.size()) return false;
    next_item_ = 0;
    return true;
  }

  template <bool IsLeft, class Own, class Other>
  void match(const Side<Own>& own, Side<Other>& other, const Key& key, std::uint64_t hash, JoinRecord<Own>& held) {
    const std::uint32_t entry = other.table.find(key, hash);
    if (entry == no_entry) return;
    other.table[entry].value.state.visit(held.time + own.from, held.time + own.to, [&](JoinRecord<Other>& partner) {
      held.mark_matched();
      if (!partner.matched()) {
        partner.mark_matched();
        other.table.mark_changed(entry);
      }
      if constexpr (IsLeft) {
        emit_pair(key, held, partner);
      } else {
        emit_pair(key, partner, held);
      }
    });
  }

  void emit_pair(const Key& key, const JoinRecord<Left>& left, const JoinRecord<Right>& right) {
    ++pairs_;
    rows_.add(derived_meta(std::max(left.time, right.time), absorb(absorb(0, left.identity()), right.identity())),
              [&] { return Row{key, left.record, right.record}; });
  }

  template <bool IsLeft, class T>
  bool expire(Side<T>& side, Time horizon) {
    return side.table.expire(horizon, [&](const Key& key, typename Side<T>::Records& records) {
      for (JoinRecord<T>* first = nullptr;
           (first = records.first()) != nullptr && side.expiry(first->time) <= horizon;) {
        JoinRecord<T> held = records.take(first);
        if (held.matched() || !side.emits_unmatched) continue;
        rows_.add(derived_meta(held.time + std::max(side.to, Duration{}), held.identity(), IsLeft ? 1 : 2), [&] {
          if constexpr (IsLeft) {
            return Row{key, std::move(held.record), std::nullopt};
          } else {
            return Row{key, std::nullopt, std::move(held.record)};
          }
        });
      }
      return side.next_due(records);
    });
  }

  Duration lateness_;
  Side<Left> left_;
  Side<Right> right_;
  Emitter<Row> rows_;
  /// How far the parcel in hand has come, and the pairs emitted by this call.
  std::size_t next_item_ = 0;
  std::size_t pairs_ = 0;
};

template <class Left, class LeftKeyOf, class Right, class RightKeyOf>
class JoinFactory final : public OperatorFactory {
 public:
  JoinFactory(LeftKeyOf left_key, RightKeyOf right_key, const JoinOptions& options)
      : left_key_(std::move(left_key)), right_key_(std::move(right_key)), options_(options) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t inlet) const override {
    if (inlet == 0) return std::unique_ptr<Parcel>(new ParcelOf<typename LeftSender::Item>());
    return std::unique_ptr<Parcel>(new ParcelOf<typename RightSender::Item>());
  }
  std::unique_ptr<Sender> make_sender(std::size_t inlet, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    if (inlet == 0) return std::unique_ptr<Sender>(new LeftSender(left_key_, options_.lateness, parcels, context));
    return std::unique_ptr<Sender>(new RightSender(right_key_, options_.lateness, parcels, context));
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& /*context*/) const override {
    return std::unique_ptr<Operator>(new Join(options_, *outputs[0]));
  }
  [[nodiscard]] StateShapes shapes() const override {
    return {shape_of<Key>(), shape_of<typename Join::SavedEntry>(), {}};
  }
  [[nodiscard]] Duration lag() const override { return options_.lateness; }

 private:
  using Key = typename LeftKeyOf::Key;
  using Join = JoinOperator<Key, Left, Right>;
  using LeftSender = RecordSender<Left, LeftKeyOf, JoinRecord<Left>>;
  using RightSender = RecordSender<Right, RightKeyOf, JoinRecord<Right>>;

  LeftKeyOf left_key_;
  RightKeyOf right_key_;
  JoinOptions options_;
};

}  // namespace weir::detail
