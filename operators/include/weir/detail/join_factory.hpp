// Makes both halves of an interval join or an as-of join. Immutable.
#pragma once

#include "weir/detail/record_sender.hpp"

namespace weir::detail {

/// `Join` is the operator. It names its `Options`, and the `Routing<T>` of each side's records.
template <class Join, class Left, class LeftKeyOf, class Right, class RightKeyOf>
class JoinFactory final : public OperatorFactory {
 public:
  JoinFactory(LeftKeyOf left_key, RightKeyOf right_key, const typename Join::Options& options)
      : left_key_(std::move(left_key)), right_key_(std::move(right_key)), options_(options) {}

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(std::size_t inlet) const override {
    if (inlet == 0) return std::unique_ptr<Parcel>(new typename Routing<Left>::Parcel());
    return std::unique_ptr<Parcel>(new typename Routing<Right>::Parcel());
  }
  std::unique_ptr<Sender> make_sender(std::size_t inlet, std::span<Parcel* const> parcels,
                                      OperatorContext& context) const override {
    return inlet == 0 ? sender_of<Left>(left_key_, true, parcels, context)
                      : sender_of<Right>(right_key_, false, parcels, context);
  }
  std::unique_ptr<Operator> make_operator(std::span<Step* const> outputs, OperatorContext& context) const override {
    return std::unique_ptr<Operator>(new Join(options_, *outputs[0], context));
  }
  [[nodiscard]] StateShapes shapes() const override {
    return {shape_of<typename LeftKeyOf::Key>(),
            shape_of<typename Join::SavedEntry>(),
            {},
            {Routing<Left>::Parcel::shape(), Routing<Right>::Parcel::shape()}};
  }

 private:
  template <class T>
  using Routing = typename Join::template Routing<T>;

  template <class T, class KeyOf>
  std::unique_ptr<Sender> sender_of(const KeyOf& key_of, bool is_left, std::span<Parcel* const> parcels,
                                    OperatorContext& context) const {
    return std::unique_ptr<Sender>(new RecordSender<T, KeyOf, Routing<T>>(
        key_of, Join::template routing_of<T>(options_, is_left, context), parcels, context));
  }

  LeftKeyOf left_key_;
  RightKeyOf right_key_;
  typename Join::Options options_;
};

}  // namespace weir::detail
