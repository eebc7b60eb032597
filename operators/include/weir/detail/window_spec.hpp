// What both halves of a window operator are made from, and the one row type that they share.
#pragma once

#include "weir/detail/exchange.hpp"
#include "weir/window.hpp"

namespace weir::detail {

/// Each lane has its own copy.
template <class T, class KeyOf, class Aggregation, class Windows>
struct WindowSpec {
  using Input = T;
  using Key = typename KeyOf::Key;
  using State = typename Aggregation::State;
  using Item = Partial<Key, State>;
  using Row = WindowRow<Key, typename Aggregation::Result>;

  /// One record as a partial result.
  void lift(Item& item, const Key& key, const T& record, const Meta& meta) const {
    item.key = key;
    item.time = meta.time;
    aggregation.add(item.state, record, meta);
  }

  void emit_result(Emitter<Row>& rows, const Key& key, Time start, Time end, const State& state) const {
    const std::uint64_t identity = absorb_key(absorb_key(root_three_bits, key), start);
    rows.add(derived_meta(end - Duration{1}, identity),
             [&] { return Row{key, start, end, aggregation.result(state), Change::result}; });
  }

  void emit_change(Emitter<Row>& rows, OperatorContext& context, const Straggler<Item>& cause, Time start, Time end,
                   const State& state, Change change) const {
    context.count_correction();
    rows.add({end - Duration{1}, cause.stamp},
             [&] { return Row{cause.item.key, start, end, aggregation.result(state), change}; });
  }

  KeyOf key_of;
  Aggregation aggregation;
  Windows windows;
  WindowOptions options;
};

template <class Spec, class SenderKind, class OperatorKind>
class WindowFactory final : public OperatorFactory {
 public:
  explicit WindowFactory(Spec spec) : spec_(std::move(spec)) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t /*inlet*/) const override {
    return std::unique_ptr<Parcel>(new ParcelOf<typename Spec::Item>());
  }
  std::unique_ptr<Sender> make_sender(std::size_t /*inlet*/, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return std::unique_ptr<Sender>(new SenderKind(spec_, parcels, context));
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const override {
    return std::unique_ptr<Operator>(new OperatorKind(spec_, *outputs[0], context));
  }
  [[nodiscard]] StateShapes shapes() const override {
    return {shape_of<typename Spec::Key>(), shape_of<typename OperatorKind::SavedEntry>(),
            shape_of<typename OperatorKind::SavedTransient>()};
  }

 private:
  Spec spec_;
};

}  // namespace weir::detail
