// The typed streams that a job is written with.
//
// A stream is a small handle on the job being built, valid only until the job's function returns. Using one twice
// fans it out. Every worker gets its own copy of each function passed here and calls it as const, so a function
// may read what it captures by value, but must share nothing that changes.
#pragma once

#include <string>
#include <vector>

#include "weir/aggregates.hpp"
#include "weir/detail/builder.hpp"
#include "weir/detail/custom_sink.hpp"
#include "weir/detail/fixed_window_operator.hpp"
#include "weir/detail/fixed_window_sender.hpp"
#include "weir/detail/interval_join.hpp"
#include "weir/detail/key_selector.hpp"
#include "weir/detail/process_operator.hpp"
#include "weir/detail/session_window.hpp"
#include "weir/detail/stateless_steps.hpp"
#include "weir/detail/storable.hpp"
#include "weir/detail/window_schema.hpp"
#include "weir/message.hpp"

namespace weir {

struct OutputOptions {
  /// The columns that identify a row: a table upserts by them, and a topic takes them as the message's key.
  /// A window's own rows have theirs already.
  std::vector<std::string> key{};
};

template <class T, class KeyOf>
class KeyedStream;
template <class T, class KeyOf, class Windows>
class WindowedStream;

template <class T>
class Stream {
 public:
  using Record = T;

  explicit Stream(detail::Link link) : link_(std::move(link)) {}

  /// `function(const T&)` gives the new record, which keeps the old one's event time.
  template <class Function>
  [[nodiscard]] auto map(Function function) const {
    if constexpr (requires(const Function& f, const T& record) {
                    requires !std::is_void_v<decltype(std::invoke(f, record))>;
                  }) {
      using Result = detail::Selected<Function, T>;
      return Stream<Result>(add_step<detail::MapStep<T, Result, Function>>("map", std::move(function), false));
    } else {
      static_assert(detail::never<Function>,
                    "weir: map takes a function like [](const Record& record) { return Other{...}; }, not mutable");
      return *this;
    }
  }

  template <class Predicate>
  [[nodiscard]] Stream filter(Predicate predicate) const {
    if constexpr (requires(const Predicate& p, const T& record) { static_cast<bool>(std::invoke(p, record)); }) {
      return Stream(add_step<detail::FilterStep<T, Predicate>>("filter", std::move(predicate), true));
    } else {
      static_assert(detail::never<Predicate>,
                    "weir: filter takes a function like [](const Record& record) { return true; }, not mutable");
      return *this;
    }
  }

  /// `function(const T&, weir::Emit<Result>& emit)` calls `emit` with any number of records.
  template <class Result, class Function>
  [[nodiscard]] Stream<Result> flat_map(Function function) const {
    if constexpr (std::is_invocable_v<const Function&, const T&, Emit<Result>&>) {
      return Stream<Result>(add_step<detail::FlatMapStep<T, Result, Function>>("flat_map", std::move(function), false));
    } else {
      static_assert(
          detail::never<Function>,
          "weir: flat_map<Result> takes a function like [](const Record& record, auto& emit) { emit(Result{...}); }");
      return Stream<Result>(link_);
    }
  }

  /// Of a stream of std::variant: the records that hold a `Choice`, as that.
  template <class Choice>
  [[nodiscard]] Stream<Choice> only() const {
    if constexpr (detail::is_choice_of<Choice, T>) {
      return flat_map<Choice>([](const T& record, Emit<Choice>& emit) {
        if (const Choice* held = std::get_if<Choice>(&record)) emit(*held);
      });
    } else {
      static_assert(detail::never<Choice>,
                    "weir: only<Type> is for a stream of std::variant, and names one of its types");
      return Stream<Choice>(link_);
    }
  }

  /// The records of both.
  [[nodiscard]] Stream merge(const Stream& other) const { return Stream(detail::add_merge(link_, other.link_)); }

  /// Each selector is a pointer to a field or a function of the record. Several make a std::tuple.
  template <class... Selectors>
  [[nodiscard]] auto key_by(Selectors... selectors) const {
    if constexpr (sizeof...(Selectors) == 0 || !(std::is_invocable_v<const Selectors&, const T&> && ...)) {
      static_assert(detail::never<T>,
                    "weir: key_by takes fields like &Record::field, or functions like [](const Record& record) { "
                    "return record.field; }");
      return unkeyed();
    } else if constexpr (!(detail::is_key<detail::KeyPart<Selectors, T>>() && ...)) {
      static_assert(detail::never<T>,
                    "weir: this key cannot be hashed: use text, an integer, an enum, a time or a weir::Decimal, or an "
                    "optional, tuple or WEIR_RECORD of those");
      return unkeyed();
    } else {
      using KeyOf = detail::KeySelector<T, Selectors...>;
      detail::KeyNames names{std::string(detail::field_name<T>(selectors))...};
      return KeyedStream<T, KeyOf>(link_, KeyOf{{std::move(selectors)...}}, std::move(names));
    }
  }

  /// Windows over all the records, with no key.
  template <class Windows>
  [[nodiscard]] auto window(const Windows& windows, const WindowOptions& options = {}) const {
    return unkeyed().window(windows, options);
  }

  /// Declares an output, which the command line binds to a place. The job's first goes to standard output by default.
  void output(std::string name, const OutputOptions& options = {}) const {
    if constexpr (detail::is_storable<T>()) {
      detail::add_output(link_, std::move(name), schema(), options.key, nullptr);
    } else {
      static_assert(
          detail::never<T>,
          "weir: an output's type needs its fields named: add WEIR_RECORD(Type, field, ...) after each struct");
    }
  }

  /// The same with an encoder: `encoder(const T&, weir::Message&)` gets each message as weir would write it, and may
  /// change any part. Many workers call it at once.
  template <class Encoder>
  void output(std::string name, const OutputOptions& options, Encoder encoder) const {
    if constexpr (!detail::is_storable<T>()) {
      output(std::move(name), options);
    } else if constexpr (std::is_invocable_v<const Encoder&, const T&, Message&>) {
      detail::Schema encoded = schema();
      encoded.encoder = [encoder = std::move(encoder)](const void* row, Message& message) {
        encoder(*static_cast<const T*>(row), message);
      };
      detail::add_output(link_, std::move(name), std::move(encoded), options.key, nullptr);
    } else {
      static_assert(
          detail::never<Encoder>,
          "weir: an encoder is a function like [](const Row& row, weir::Message& message) { ... }, not mutable");
    }
  }

  /// An output that goes to the job's own sink, unless the command line binds it elsewhere.
  void output(std::string name, std::unique_ptr<Sink<T>> sink) const {
    detail::add_output(link_, std::move(name), schema(), {}, std::make_shared<detail::CustomSink<T>>(std::move(sink)));
  }

 private:
  auto unkeyed() const { return KeyedStream<T, detail::KeySelector<T>>(link_, {}, {}); }

  template <class Kind, class Function>
  detail::Link add_step(const char* kind, Function function, bool same_type) const {
    return detail::add_step(link_, kind, new detail::StepFactoryOf<Kind, Function>(std::move(function)), same_type);
  }

  [[nodiscard]] detail::Schema schema() const { return link_.schema ? *link_.schema : detail::schema_of<T>(); }

  detail::Link link_;
};

/// Every operator here has a name, by which its state is found after a restart, even if the job's code has changed.
template <class T, class KeyOf>
class KeyedStream {
 public:
  using Key = typename KeyOf::Key;

  KeyedStream(detail::Link link, KeyOf key_of, detail::KeyNames names)
      : link_(std::move(link)), key_of_(std::move(key_of)), names_(std::move(names)) {}

  /// `windows` comes from `weir::tumbling`, `weir::sliding` or `weir::session`.
  template <class Windows>
  [[nodiscard]] auto window(const Windows& windows, const WindowOptions& options = {}) const {
    static_assert(std::is_same_v<Windows, FixedWindows> || std::is_same_v<Windows, SessionWindows>,
                  "weir: window takes weir::tumbling(size), weir::sliding(size, hop) or weir::session(gap)");
    return WindowedStream<T, KeyOf, Windows>(*this, windows, options);
  }

  /// This stream is the left side. Gives a stream of `weir::Joined<Key, T, Right>`.
  template <class Right, class RightKeyOf>
  [[nodiscard]] auto join(std::string name, const KeyedStream<Right, RightKeyOf>& right,
                          const JoinOptions& options) const {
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
      return Result(
          detail::add_join(link_, names_, right.link_, right.names_, std::move(name), options,
                           new detail::JoinFactory<T, KeyOf, Right, RightKeyOf>(key_of_, right.key_of_, options)));
    }
  }

  /// Calls `on_record(const T&, Context&)` for each key's records in event-time order, and `on_timer(Context&)` for
  /// its timers, where `Context` is `weir::Context<Key, State, Outputs...>`. Gives the stream of the one output, or a
  /// std::tuple of streams.
  template <class State, class... Outputs, class OnRecord, class OnTimer = detail::NoTimers>
    requires(!std::is_same_v<OnTimer, ProcessOptions>)
  auto process(std::string name, OnRecord on_record, OnTimer on_timer = {}, const ProcessOptions& options = {}) const {
    return add_process<State, Outputs...>(std::move(name), "process", std::move(on_record), std::move(on_timer),
                                          options);
  }
  template <class State, class... Outputs, class OnRecord>
  auto process(std::string name, OnRecord on_record, const ProcessOptions& options) const {
    return process<State, Outputs...>(std::move(name), std::move(on_record), detail::NoTimers{}, options);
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
        std::move(name), "deduplicate " + format_duration(span), keep_first, [](Seen& seen) { seen.clear_state(); },
        options);
  }

 private:
  template <class, class>
  friend class KeyedStream;
  template <class, class, class>
  friend class WindowedStream;

  template <class State, class... Outputs, class OnRecord, class OnTimer>
  auto add_process(std::string name, std::string kind, OnRecord on_record, OnTimer on_timer,
                   const ProcessOptions& options) const {
    using Spec = detail::ProcessSpec<T, KeyOf, State, OnRecord, OnTimer, Outputs...>;
    detail::Link link = link_;
    if constexpr (!detail::is_storable<std::pair<State, T>>()) {
      static_assert(detail::never<State>,
                    "weir: process keeps its state and its records in checkpoints: add WEIR_RECORD(Type, field, ...) "
                    "after each struct");
    } else if constexpr (!std::is_invocable_v<const OnRecord&, const T&, typename Spec::KeyContext&>) {
      static_assert(detail::never<OnRecord>,
                    "weir: process takes a function like [](const Record& record, auto& context) {...}, not mutable");
    } else if constexpr (!std::is_invocable_v<const OnTimer&, typename Spec::KeyContext&>) {
      static_assert(detail::never<OnTimer>, "weir: a timer function looks like [](auto& context) {...}, not mutable");
    } else {
      link = detail::add_process(
          link_, names_, std::move(name), std::move(kind), options.lateness,
          new detail::ProcessFactory<Spec>({key_of_, std::move(on_record), std::move(on_timer), options}));
    }
    [[maybe_unused]] const auto next_output = [&] {
      detail::Link output = link;
      ++link.id.outlet;
      return output;
    };
    std::tuple<Stream<Outputs>...> streams{Stream<Outputs>(next_output())...};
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

template <class T, class KeyOf, class Windows>
class WindowedStream {
 public:
  WindowedStream(KeyedStream<T, KeyOf> keyed, const Windows& windows, const WindowOptions& options)
      : keyed_(std::move(keyed)), windows_(windows), options_(options) {}

  /// Gives a stream of `weir::WindowRow`. Written as it is, a row has the columns of its key, `window_start`,
  /// `window_end`, one for each aggregate, and `change` if there is lateness.
  template <class... Aggregates>
  [[nodiscard]] auto aggregate(std::string name, const Aggregates&... aggregates) const {
    if constexpr (sizeof...(Aggregates) > 0 && (detail::aggregates<T, Aggregates> && ...)) {
      using Access = detail::AggregateAccess;
      using Aggregation = detail::Aggregation<T, decltype(Access::bind<T>(aggregates))...>;
      using Spec = detail::WindowSpec<T, KeyOf, Aggregation, Windows>;
      using Factory = std::conditional_t<
          std::is_same_v<Windows, FixedWindows>,
          detail::WindowFactory<Spec, detail::FixedWindowSender<Spec>, detail::FixedWindowOperator<Spec>>,
          detail::WindowFactory<Spec, detail::SessionSender<Spec>, detail::SessionOperator<Spec>>>;
      detail::WindowDescription description{
          std::move(name), keyed_.names_, {Access::name<T>(aggregates)...}, options_, Aggregation::covers_empty, {}};
      description.schema = detail::window_schema<typename Spec::Row, KeyOf::parts, sizeof...(Aggregates)>(description);
      const auto* factory =
          new Factory({keyed_.key_of_, Aggregation(Access::bind<T>(aggregates)...), windows_, options_});
      return Stream<typename Spec::Row>(detail::add_window(keyed_.link_, std::move(description), windows_, factory));
    } else {
      static_assert(detail::never<T>,
                    "weir: aggregate takes a name and then aggregates of this stream's record, like weir::count(), "
                    "weir::sum(&Record::field) or weir::custom(Own{})");
      return Stream<T>(keyed_.link_);
    }
  }

 private:
  KeyedStream<T, KeyOf> keyed_;
  Windows windows_;
  WindowOptions options_;
};

}  // namespace weir
