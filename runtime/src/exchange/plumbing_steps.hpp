// The steps that the runtime puts between a job's own. Each belongs to one lane.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "job/failure.hpp"
#include "job/metrics.hpp"
#include "weir/detail/stage.hpp"

namespace weir::detail {

/// Hands a stream to each of its consumers, counts it, and names the consumer that throws.
class FanOut final : public Step {
 public:
  struct Consumer {
    Step* step;
    const Node* node;
    NodeMetrics* metrics;
  };

  FanOut(NodeMetrics& producer, std::vector<Consumer> consumers)
      : producer_(producer), consumers_(std::move(consumers)) {}

  void push(const Batch& batch) override {
    producer_.records_out.add(batch.size);
    for (const Consumer& consumer : consumers_) {
      consumer.metrics->records_in.add(batch.size);
      try {
        consumer.step->push(batch);
      } catch (...) {
        fail_in(*consumer.node);
      }
    }
  }

 private:
  NodeMetrics& producer_;
  std::vector<Consumer> consumers_;
};

/// Notes which way a record came into a merge, so that one that came both ways still has a fixed order.
class MergeBranch final : public Step {
 public:
  MergeBranch(Step& next, std::size_t branch, std::size_t branches)
      : next_(next), branch_(static_cast<std::uint32_t>(branch)), branches_(static_cast<std::uint32_t>(branches)) {}

  void push(const Batch& batch) override {
    for (std::size_t i = 0; i < batch.size; ++i) {
      meta_[i] = batch.meta[i];
      meta_[i].stamp.place.branch = meta_[i].stamp.place.branch * branches_ + branch_;
    }
    next_.push({batch.values, meta_.data(), batch.size, batch.origin});
  }

 private:
  Step& next_;
  std::uint32_t branch_;
  std::uint32_t branches_;
  std::array<Meta, batch_capacity> meta_;
};

class CallbackStep final : public Step {
 public:
  explicit CallbackStep(std::function<void(const Batch&)> callback) : callback_(std::move(callback)) {}

  void push(const Batch& batch) override { callback_(batch); }

 private:
  std::function<void(const Batch&)> callback_;
};

}  // namespace weir::detail
