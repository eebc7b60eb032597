#include "checkpoint/lane_saver.hpp"

#include "weir/detail/assert.hpp"

namespace weir::detail {
namespace {

constexpr std::size_t longest_chain = 512;
constexpr std::size_t increments_always_worth_bytes = 4096;
constexpr std::size_t most_pieces_unwritten = 3;

}  // namespace

LaneSaver::LaneSaver(JobContext& job, BarrierReports& reports, std::size_t node, std::size_t lane, OperatorState& state)
    : reports_(reports),
      worker_(*job.control.workers()[lane]),
      state_(state),
      node_(node),
      lane_(lane),
      piece_bytes_(job.plan.sizes.state_piece_bytes),
      lasting_(*this, StatePart::Lifetime::lasting),
      transient_(*this, StatePart::Lifetime::transient) {
  state.save_to(lasting_, transient_);
}

// Starting again is the compaction: it happens once half the chain is dead, so it at most doubles what is written.
bool LaneSaver::should_start_again() const {
  // A hot key is one entry in memory and many in the chain, so its size earns it room for those.
  constexpr std::size_t bytes_for_an_entry = 16 << 10;
  const std::size_t live = state_.entries();
  const std::size_t room = live == 0 ? 0 : 2 * live + state_.memory().bytes() / bytes_for_an_entry;
  return chain_length_ == 0 || chain_length_ >= longest_chain ||
         lasting_.entries() - entries_before_chain_ + state_.changed_entries() > room ||
         increment_bytes_ > base_bytes_ + increments_always_worth_bytes;
}

void LaneSaver::begin(LaneReport report) {
  assert_that(!saving(), "a barrier comes only after every lane has reported the one before");
  report.everything = should_start_again();
  report.keys = state_.entries();
  report.kept_from = state_.kept_from();
  if (report.everything) {
    entries_before_chain_ = lasting_.entries();
    chain_length_ = base_bytes_ = increment_bytes_ = 0;
  }
  chain_grew_ = report.everything;
  report_ = std::move(report);
  state_.begin_save(report_->everything);
  transient_.hand_on();
}

bool LaneSaver::has_room() {
  count_unwritten();
  return counted_bytes_ < most_pieces_unwritten * piece_bytes_;
}

void LaneSaver::save_some() {
  const bool complete = state_.save_some();
  lasting_.hand_on();
  if (!complete) return;
  chain_length_ += chain_grew_ ? 1 : 0;
  reports_.hand_in(*std::exchange(report_, std::nullopt));
}

void LaneSaver::send(StatePart::Lifetime lifetime, StateWriter::Piece piece) {
  assert_that(saving(), "state is written only between a barrier and its report");
  if (lifetime == StatePart::Lifetime::lasting) {
    (report_->everything ? base_bytes_ : increment_bytes_) += piece.entries.size();
    chain_grew_ = true;
  }
  unwritten_bytes_ += piece.entries.size();
  reports_.hand_in({node_, lane_, lifetime, std::move(piece), &unwritten_bytes_, &worker_});
  count_unwritten();
}

void LaneSaver::count_unwritten() {
  const std::size_t before = std::exchange(counted_bytes_, unwritten_bytes_.load());
  if (counted_bytes_ > before) state_.memory().add(counted_bytes_ - before);
  if (counted_bytes_ < before) state_.memory().remove(before - counted_bytes_);
}

}  // namespace weir::detail
