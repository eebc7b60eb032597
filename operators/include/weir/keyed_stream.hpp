// A stream after `key_by`, and the operators that keep state for each key. Like a `Stream`, it is a small handle on
// the job being built.
#pragma once

#include <string>

#include "weir/detail/asof_join.hpp"
#include "weir/detail/interval_join.hpp"
#include "weir/detail/join_factory.hpp"
#include "weir/detail/keyed_builder.hpp"
#include "weir/detail/process_checks.hpp"
#include "weir/detail/process_operator.hpp"
#include "weir/detail/storable.hpp"
#include "weir/rolling_stream.hpp"
#include "weir/windowed_stream.hpp"

namespace weir {

/// Every operator here has a name, by which its state is found after a restart, even if the job's code has changed.
template <class T, class KeyOf>
class KeyedStream {
 public:
  using Key = typename KeyOf::Key;

  KeyedStream(detail::Link link, KeyOf key_of, detail::KeyNames names)
      : link_(std::move(link)), key_of_(std::move(key_of)), names_(std::move(names)) {}

  /// `windows` comes from one of the functions in `weir/window.hpp`.
  template <class Windows>
  [[nodiscard]] auto window(const Windows& windows, const WindowOptions& options = {}) const {
    return WindowedStream<T, KeyOf, Windows>(*this, windows, options);
  }

  /// Aggregates for each record, over its key's records up to it. `extent` is a duration, `weir::last_records(n)` or
  /// `weir::all_records`.
  template <class Extent>
  [[nodiscard]] RollingStream<T, KeyOf> rolling(const Extent& extent, const ProcessOptions& options = {}) const {
    if constexpr (std::is_same_v<Extent, LastRecords>) {
      return {*this, {std::nullopt, extent.count}, options};
    } else if constexpr (std::is_convertible_v<Extent, Duration>) {
      return {*this, {Duration(extent)}, options};
    } else {
      static_assert(detail::never<Extent>,
                    "weir: rolling takes a duration like 5min, weir::last_records(n) or weir::all_records");
      return {*this, {}, options};
    }
  }

  /// This stream is the left side. Gives a stream of `weir::Joined<Key, T, Right>`.
  template <class Right, class RightKeyOf>
  [[nodiscard]] auto join(std::string name, const KeyedStream<Right, RightKeyOf>& right,
                          const JoinOptions& options) const {
    return add_join<detail::JoinOperator>(detail::add_join, std::move(name), right, options);
  }

  /// Gives each record of this stream once, as the `left` of a `weir::Joined<Key, T, Right>`, with the latest record of
  /// `right` that has its key and is not after it, if there is one.
  template <class Right, class RightKeyOf>
  [[nodiscard]] auto asof_join(std::string name, const KeyedStream<Right, RightKeyOf>& right,
                               const AsOfOptions& options = {}) const {
    return add_join<detail::AsOfOperator>(detail::add_asof_join, std::move(name), right, options);
  }

  /// Calls `on_record(const T&, Context&)` for each key's records in event-time order, and `on_timer(Context&)` for
  /// its timers, where `Context` is `weir::Context<Key, State, Outputs...>`. `weir::on_late(...)` may follow
  /// `on_timer`, or take its place. Gives the stream of the one output, or a std::tuple of streams.
  template <class State, class... Outputs, class OnRecord, class OnTimer = detail::NoTimers>
    requires(!std::is_same_v<OnTimer, ProcessOptions> && !detail::is_on_late<OnTimer>)
  auto process(std::string name, OnRecord on_record, OnTimer on_timer = {}, const ProcessOptions& options = {}) const {
    return add_process<State, Outputs...>(std::move(name), "process", {keyed_link()}, std::move(on_timer), {}, options,
                                          input(std::move(on_record)));
  }
  template <class State, class... Outputs, class OnRecord>
  auto process(std::string name, OnRecord on_record, const ProcessOptions& options) const {
    return process<State, Outputs...>(std::move(name), std::move(on_record), detail::NoTimers{}, options);
  }
  template <class State, class... Outputs, class OnRecord, class OnTimer, class... Late>
  auto process(std::string name, OnRecord on_record, OnTimer on_timer, detail::OnLate<Late...> late,
               const ProcessOptions& options = {}) const {
    return add_process<State, Outputs...>(std::move(name), "process", {keyed_link()}, std::move(on_timer),
                                          std::move(late), options, input(std::move(on_record)));
  }
  template <class State, class... Outputs, class OnRecord, class... Late>
  auto process(std::string name, OnRecord on_record, detail::OnLate<Late...> late,
               const ProcessOptions& options = {}) const {
    return process<State, Outputs...>(std::move(name), std::move(on_record), detail::NoTimers{}, std::move(late),
                                      options);
  }

  /// The same with two inputs, which share each key's state and timers. `on_first` gets this stream's records and
  /// `on_second` those of `second`, in one order; at one instant, this stream's come first.
  template <class State, class... Outputs, class Second, class SecondKeyOf, class OnFirst, class OnSecond,
            class OnTimer = detail::NoTimers>
    requires(!std::is_same_v<OnTimer, ProcessOptions> && !detail::is_on_late<OnTimer>)
  auto process(std::string name, const KeyedStream<Second, SecondKeyOf>& second, OnFirst on_first, OnSecond on_second,
               OnTimer on_timer = {}, const ProcessOptions& options = {}) const {
    return add_process<State, Outputs...>(std::move(name), "process", {keyed_link(), second.keyed_link()},
                                          std::move(on_timer), {}, options, input(std::move(on_first)),
                                          second.input(std::move(on_second)));
  }
  template <class State, class... Outputs, class Second, class SecondKeyOf, class OnFirst, class OnSecond>
  auto process(std::string name, const KeyedStream<Second, SecondKeyOf>& second, OnFirst on_first, OnSecond on_second,
               const ProcessOptions& options) const {
    return process<State, Outputs...>(std::move(name), second, std::move(on_first), std::move(on_second),
                                      detail::NoTimers{}, options);
  }
  template <class State, class... Outputs, class Second, class SecondKeyOf, class OnFirst, class OnSecond,
            class OnTimer, class... Late>
  auto process(std::string name, const KeyedStream<Second, SecondKeyOf>& second, OnFirst on_first, OnSecond on_second,
               OnTimer on_timer, detail::OnLate<Late...> late, const ProcessOptions& options = {}) const {
    return add_process<State, Outputs...>(std::move(name), "process", {keyed_link(), second.keyed_link()},
                                          std::move(on_timer), std::move(late), options, input(std::move(on_first)),
                                          second.input(std::move(on_second)));
  }
  template <class State, class... Outputs, class Second, class SecondKeyOf, class OnFirst, class OnSecond,
            class... Late>
  auto process(std::string name, const KeyedStream<Second, SecondKeyOf>& second, OnFirst on_first, OnSecond on_second,
               detail::OnLate<Late...> late, const ProcessOptions& options = {}) const {
    return process<State, Outputs...>(std::move(name), second, std::move(on_first), std::move(on_second),
                                      detail::NoTimers{}, std::move(late), options);
  }

  /// Keeps a key's first record, and drops its others until `span` after that one.
  [[nodiscard]] Stream<T> deduplicate(std::string name, Duration span, const ProcessOptions& options = {}) const {
    detail::check_positive(name, "span", span);
    using Seen = Context<Key, bool, T>;
    const auto keep_first = [span](const T& record, Seen& seen) {
      if (std::exchange(seen.state(), true)) return;
      seen.set_timer(seen.time() + span);
      seen.emit(record);
    };
    return add_process<bool, T>(
        std::move(name), "deduplicate " + format_duration(span), {keyed_link()}, [](Seen& seen) { seen.clear_state(); },
        {}, options, input(keep_first));
  }

 private:
  template <class, class>
  friend class KeyedStream;
  template <class, class, class, bool>
  friend class WindowedStream;
  template <class, class>
  friend class RollingStream;

  template <template <class...> class Join, class Add, class Right, class RightKeyOf, class Options>
  auto add_join(Add add, std::string name, const KeyedStream<Right, RightKeyOf>& right, const Options& options) const {
    using Result = Stream<Joined<Key, T, Right>>;
    if constexpr (!std::is_same_v<Key, typename RightKeyOf::Key>) {
      static_assert(detail::never<Right>,
                    "weir: both sides of a join need keys of the same type: convert one in a function given to key_by");
      return Result(link_);
    } else if constexpr (!detail::is_storable<std::pair<T, Right>>()) {
      static_assert(
          detail::never<Right>,
          "weir: a join keeps its records in checkpoints: add WEIR_RECORD(Type, field, ...) after each struct");
      return Result(link_);
    } else {
      return Result(detail::offer_to_taps<Joined<Key, T, Right>>(add(
          link_, names_, right.link_, right.names_, std::move(name), options,
          new detail::JoinFactory<Join<Key, T, Right>, T, KeyOf, Right, RightKeyOf>(key_of_, right.key_of_, options))));
    }
  }

  [[nodiscard]] detail::KeyedLink keyed_link() const { return {link_, names_}; }

  template <class OnRecord>
  [[nodiscard]] detail::ProcessInput<T, KeyOf, OnRecord> input(OnRecord on_record) const {
    return {key_of_, std::move(on_record)};
  }

  template <class State, class... Outputs, class OnTimer, class Late = detail::OnLate<>, class... Inputs>
  auto add_process(std::string name, std::string kind, std::initializer_list<detail::KeyedLink> links, OnTimer on_timer,
                   Late late, const ProcessOptions& options, Inputs... inputs) const {
    using Spec = detail::ProcessSpec<std::tuple<Inputs...>, State, OnTimer, Late, Outputs...>;
    constexpr std::size_t last = sizeof...(Inputs) - 1;
    detail::Link link = link_;
    if constexpr (!(std::is_same_v<Key, typename Inputs::KeyOf::Key> && ...)) {
      static_assert(
          detail::never<Key>,
          "weir: both inputs of a process need keys of the same type: convert one in a function given to key_by");
    } else if constexpr (!detail::is_storable<std::tuple<State, typename Inputs::Record...>>()) {
      static_assert(detail::never<State>,
                    "weir: process keeps its state and its records in checkpoints: add WEIR_RECORD(Type, field, ...) "
                    "after each struct");
    } else if constexpr (!detail::TakesRecords<Spec, 0> || !detail::TakesRecords<Spec, last>) {
      static_assert(detail::never<T>,
                    "weir: process takes a function like [](const Record& record, auto& context) {...} for each input, "
                    "not mutable");
    } else if constexpr (!detail::TakesTimers<Spec>) {
      static_assert(detail::never<OnTimer>, "weir: a timer function looks like [](auto& context) {...}, not mutable");
    } else if constexpr (Late::count > sizeof...(Inputs) || !detail::TakesLateRecords<Spec, 0> ||
                         !detail::TakesLateRecords<Spec, last>) {
      static_assert(detail::never<T>,
                    "weir: on_late takes a function like [](const Record& record, auto& context) {...} for all the "
                    "inputs, or one for each, not mutable");
    } else {
      link = detail::add_process(
          links, std::move(name), std::move(kind), options,
          new detail::ProcessFactory<Spec>({{std::move(inputs)...}, std::move(on_timer), std::move(late), options}));
    }
    [[maybe_unused]] const auto next_output = [&] {
      detail::Link output = link;
      ++link.id.outlet;
      return output;
    };
    std::tuple<Stream<Outputs>...> streams{Stream<Outputs>(detail::offer_to_taps<Outputs>(next_output()))...};
    if constexpr (sizeof...(Outputs) == 1) {
      return std::get<0>(streams);
    } else {
      return streams;
    }
  }

  detail::Link link_;
  KeyOf key_of_;
  detail::KeyNames names_;
};

}  // namespace weir
