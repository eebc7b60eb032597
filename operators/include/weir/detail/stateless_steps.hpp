// map, filter, flat_map and enrich. Each lane has its own step, with its own copy of the user's function.
#pragma once

#include <functional>

#include "weir/detail/emitter.hpp"
#include "weir/detail/in_hand.hpp"
#include "weir/detail/record_json.hpp"

namespace weir {

/// What a `flat_map` function calls with each record that it makes. Valid during that call only.
template <class T>
class Emit {
 public:
  Emit(detail::Emitter<T>& out, const detail::Meta& source) : out_(out), meta_(source) {}

  void operator()(const T& record) {
    out_.add(meta_, [given = &record]() -> const T& { return *given; });
  }
  void operator()(T&& record) {
    out_.add(meta_, [&]() -> T&& { return std::move(record); });
  }

 private:
  detail::Emitter<T>& out_;
  const detail::Meta& meta_;
};

namespace detail {

/// Calls `handle(record, index)` from the record `first` on. Returns the index of the one that it rejected, or else the
/// batch's size. Any other exception names the record's place.
template <class T, class Handle>
std::size_t handle_until_rejected(const Batch& batch, std::size_t first, Handle handle) {
  const T* const records = static_cast<const T*>(batch.values);
  const std::size_t size = batch.size;
  InHand& hand = in_hand();
  std::size_t index = first;
  try {
    for (; index < size; ++index) {
      hand.note(index);
      handle(records[index], index);
    }
  } catch (...) {
    std::string json;
    if constexpr (Presentable<T>) json = json_of(records[index]);
    if (!reject_record(batch.meta()[index], batch.origin, std::move(json))) fail_at(batch, index);
  }
  return index;
}

template <class T, class Handle>
void handle_all_but_rejected(const Batch& batch, Handle handle) {
  for (std::size_t next = 0; next < batch.size; ++next) next = handle_until_rejected<T>(batch, next, handle);
}

/// `Timed`: the function is also given the record's event time.
template <class T, class Result, class Function, bool Timed = false>
class MapStep final : public Step {
 public:
  MapStep(Function function, Step& next) : function_(std::move(function)), next_(next) {}

  void push(const Batch& batch) override {
    [[maybe_unused]] const Meta* const meta = Timed ? batch.meta() : nullptr;
    for (std::size_t first = 0, end = 0; first < batch.size; first = end + 1) {
      end = handle_until_rejected<T>(batch, first, [&](const T& record, [[maybe_unused]] std::size_t index) {
        results_.add([&]() -> decltype(auto) {
          if constexpr (Timed) {
            return function_(record, meta[index].time);
          } else {
            return std::invoke(function_, record);
          }
        });
      });
      const bool is_whole = end - first == batch.size;
      if (end > first)
        next_.push({results_.data(), is_whole ? batch.stamped : batch.meta() + first, end - first, batch.origin});
      results_.clear();
    }
  }

 private:
  const Function function_;
  Step& next_;
  BatchBuffer<Result> results_;
};

template <class T, class Predicate>
class FilterStep final : public Step {
 public:
  FilterStep(Predicate predicate, Step& next) : predicate_(std::move(predicate)), next_(next), kept_(next) {}

  void push(const Batch& batch) override {
    std::array<std::uint16_t, batch_capacity> chosen;
    std::size_t count = 0;
    handle_all_but_rejected<T>(batch, [&](const T& record, std::size_t index) {
      chosen[count] = static_cast<std::uint16_t>(index);
      count += static_cast<bool>(std::invoke(predicate_, record)) ? 1 : 0;
    });
    if (count == batch.size) {
      next_.push(batch);
      return;
    }
    kept_.set_origin(batch.origin);
    const Meta* const meta = batch.meta();
    for (std::size_t i = 0; i < count; ++i) {
      kept_.add(meta[chosen[i]], [&]() -> const T& { return static_cast<const T*>(batch.values)[chosen[i]]; });
    }
    kept_.flush();
  }

 private:
  const Predicate predicate_;
  Step& next_;
  Emitter<T> kept_;
};

template <class T, class Result, class Function>
class FlatMapStep final : public Step {
 public:
  static constexpr bool multiplies = true;

  FlatMapStep(Function function, Step& next) : function_(std::move(function)), results_(next) {}

  void push(const Batch& batch) override {
    results_.set_origin(batch.origin);
    const Meta* const meta = batch.meta();
    handle_all_but_rejected<T>(batch, [&](const T& record, std::size_t index) {
      Emit<Result> emit(results_, meta[index]);
      function_(record, emit);
    });
    results_.flush();
  }

 private:
  const Function function_;
  Emitter<Result> results_;
};

template <class Kind, class Function>
class StepFactoryOf final : public StepFactory {
 public:
  explicit StepFactoryOf(Function function) : function_(std::move(function)) {}

  std::unique_ptr<Step> make(Step& next) const override { return std::unique_ptr<Step>(new Kind(function_, next)); }
  [[nodiscard]] bool multiplies() const override {
    return requires { Kind::multiplies; };
  }

 private:
  Function function_;
};

}  // namespace detail
}  // namespace weir
