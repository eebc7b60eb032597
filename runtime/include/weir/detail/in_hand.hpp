// What a worker is handling at this moment, so that a bad record can be reported and a crash can be placed.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "weir/detail/stage.hpp"

namespace weir::detail {

class BadRecords;
struct Node;

/// Each thread has its own. Its pointers are borrowed, and null where they do not apply.
struct InHand {
  static constexpr std::size_t whole_batch = SIZE_MAX;

  /// These two come before a call of a user's function. The fence is for a signal's handler, and is no instruction.
  void note(std::size_t record_index) {
    index = record_index;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  void note(const Meta* record_meta) {
    meta = record_meta;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  const Node* node = nullptr;
  BadRecords* bad_records = nullptr;
  /// The partition whose records are being decoded.
  const std::string* partition = nullptr;
  const Batch* batch = nullptr;
  std::size_t index = whole_batch;
  /// Of a record or timer that an operator has taken from its state.
  const Meta* meta = nullptr;
};

InHand& in_hand();

/// Call it while handling an exception from a user's function. If that makes the record a bad one, it reports the
/// record and returns true, or throws where bad records stop the job. `json` stands for a record that has no `origin`.
bool reject_record(const Meta& meta, Origin* origin, std::string json);

}  // namespace weir::detail
