// The typed streams that a job is written with.
//
// A stream is a small handle on the job being built, valid only until the job's function returns. Using one twice
// fans it out. Every worker gets its own copy of each function passed here and calls it as const, so a function
// may read what it captures by value, but must share nothing that changes.
#pragma once

#include <string>
#include <vector>

#include "weir/detail/builder.hpp"
#include "weir/detail/custom_sink.hpp"
#include "weir/detail/key_selector.hpp"
#include "weir/detail/stateless_steps.hpp"
#include "weir/detail/storable.hpp"
#include "weir/keyed_stream.hpp"
#include "weir/lookup.hpp"
#include "weir/message.hpp"

namespace weir {

struct OutputOptions {
  /// The columns that identify a row: a table upserts by them, and a topic takes them as the message's key.
  /// A window's own rows have theirs already.
  std::vector<std::string> key{};
};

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

  /// A map with a lookup: `function(const T&, const Row*)` also gets the table's row for the record's `key`, which is a
  /// field or a function, in the version that held at the record's event time. It is null if there is none.
  template <class Row, class Key, class Selector, class Function>
  [[nodiscard]] auto enrich(Lookup<Row, Key> table, Selector key, Function function) const {
    if constexpr (!detail::SelectsKey<Selector, T, Key>) {
      static_assert(detail::never<Selector>,
                    "weir: enrich takes a field like &Record::field, or a function of the record, that has the type of "
                    "the table's key");
      return *this;
    } else if constexpr (requires(const Function& f, const T& record, const Row* row) {
                           requires !std::is_void_v<decltype(std::invoke(f, record, row))>;
                         }) {
      using Result = detail::Owned<std::invoke_result_t<const Function&, const T&, const Row*>>;
      auto look_up = [table = std::move(table), key = std::move(key), function = std::move(function)](
                         const T& record, Time time) -> decltype(auto) {
        return std::invoke(function, record, table.find(std::invoke(key, record), time));
      };
      using Step = detail::MapStep<T, Result, decltype(look_up), true>;
      return Stream<Result>(add_step<Step>("enrich", std::move(look_up), false));
    } else {
      static_assert(detail::never<Function>,
                    "weir: enrich takes a function like [](const Record& record, const Row* row) { return Other{...}; "
                    "}, not mutable");
      return *this;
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

  /// The same stream, which `--tap` can now name, as it can an input or an operator.
  [[nodiscard]] Stream named(std::string name) const {
    if constexpr (detail::is_storable<T>()) {
      detail::name_stream(link_, std::move(name), schema());
    } else {
      static_assert(detail::never<T>,
                    "weir: a named stream's type needs its fields named: add WEIR_RECORD(Type, field, ...) after each "
                    "struct");
    }
    return *this;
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

  /// Of the stream that a window's `aggregate` gives: each window's last figures, once, when it is forgotten. Unlike
  /// corrections and early rows, these can feed another operator.
  [[nodiscard]] Stream settled() const {
    if constexpr (!detail::is_window_row<T>) {
      static_assert(detail::never<T>, "weir: settled is for the stream that window(...).aggregate(...) gives");
      return *this;
    } else if constexpr (!detail::is_storable<T>()) {
      static_assert(
          detail::never<T>,
          "weir: settled keeps a window's result in checkpoints: add WEIR_RECORD(Type, field, ...) after each struct");
      return *this;
    } else {
      if (link_.corrected_by.empty()) return *this;
      const Duration lateness = detail::lateness_of_window(link_);
      const detail::Link results = lateness > Duration{}
                                       ? detail::add_settled(link_, new detail::SettledFactory<T>())
                                       : filter([](const T& row) { return row.change != Change::early; }).link_;
      return Stream(detail::as_settled(link_, results, detail::is_live_row<T>));
    }
  }

  /// Rolling aggregates over all the records, with no key.
  template <class Extent>
  [[nodiscard]] auto rolling(const Extent& extent, const ProcessOptions& options = {}) const {
    return unkeyed().rolling(extent, options);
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

}  // namespace weir
