#include "weir/internal/in_hand_report.hpp"

#include <fmt/format.h>

#include "exchange/bad_records.hpp"

namespace weir::detail {

NodeInHand node_in_hand() noexcept {
  const Node* const node = in_hand().node;
  return node == nullptr ? NodeInHand{} : NodeInHand{kind_in_messages(*node), node->name};
}

std::string place_in_hand() {
  const InHand& hand = in_hand();
  if (hand.partition != nullptr) return *hand.partition;
  if (hand.meta != nullptr) return hand.bad_records->place_of(*hand.meta, nullptr);
  if (hand.batch == nullptr || hand.batch->size == 0) return {};
  const auto place = [&](std::size_t index) {
    return hand.bad_records->place_of(hand.batch->meta()[index], hand.batch->origin);
  };
  if (hand.index != InHand::whole_batch) return place(hand.index);
  return hand.batch->size == 1 ? place(0) : fmt::format("one from {} to {}", place(0), place(hand.batch->size - 1));
}

}  // namespace weir::detail
