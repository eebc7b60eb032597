// The one header that a job includes.
//
// A job's function describes a graph; it runs once, on one thread, before any record is read. It says nothing of
// threads, files, brokers or checkpoints: the command line does.
#pragma once

#include <chrono>
#include <deque>  // Jobs that were written against the first release may count on it.
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// These come first, so that the compiler lists fewer includes above what they say of a mistake.
// clang-format off
#include "weir/decimal.hpp"
#include "weir/window.hpp"
// clang-format on

#include "weir/detail/input_spec_of.hpp"
#include "weir/detail/lookup_type_of.hpp"
#include "weir/detail/parameters.hpp"
#include "weir/detail/plugin.hpp"
#include "weir/error.hpp"
#include "weir/json.hpp"
#include "weir/log.hpp"
#include "weir/message.hpp"
#include "weir/metrics.hpp"
#include "weir/process.hpp"  // Before the streams, so that the error for a wrong `emit` lists fewer includes.
#include "weir/stream.hpp"

namespace weir {

struct InputOptions {
  /// How far the watermark stays behind the newest record. Without one, files that end are read as in a recount, so
  /// that nothing is late, and other inputs get 5s.
  std::optional<Duration> delay{};
  /// A live partition that has been silent this long stops holding the watermark back.
  std::optional<Duration> idle{};
  /// (field, column), for fields that are read from a column of another name. An empty column is not read.
  std::vector<std::pair<std::string, std::string>> columns{};
  /// For a std::variant of records: the field that says which each is. Records of other types are skipped.
  std::string tag = "type";
  /// What that field holds for each of the variant's types, in order. By default, their names.
  std::vector<std::string> tags{};
};

/// Where an input's records get their time: a field, or `weir::processing_time`.
template <class T>
using EventTime = Time T::*;

/// Stamps each record with the wall clock as it is read. Results then differ from run to run.
inline constexpr std::nullptr_t processing_time = nullptr;

/// Borrowed for the length of the job's function.
class Job {
 public:
  explicit Job(detail::Graph& graph) : graph_(graph) {}

  /// One line for `weir explain` and `weir jobs`.
  void describe(std::string description) { graph_.description = std::move(description); }

  /// `--param name=value`, or else `fallback`. Text, a bool, a number, a Decimal, a duration or a Time.
  template <class T>
  detail::ParameterType<T> param(const std::string& name, T fallback, std::string help) {
    using Value = detail::ParameterType<T>;
    const Value value(std::move(fallback));
    return read<Value>({name, {}, std::move(help), detail::format_parameter(value), false}).value_or(value);
  }

  /// The job does not run without it. `example` stands in for it when the job is only being explained.
  template <class T>
  detail::ParameterType<T> required_param(const std::string& name, T example, std::string help) {
    using Value = detail::ParameterType<T>;
    return read<Value>({name, {}, std::move(help), std::nullopt, true}).value_or(Value(std::move(example)));
  }

  template <class T>
  std::optional<T> optional_param(const std::string& name, std::string help) {
    return read<T>({name, {}, std::move(help), std::nullopt, false});
  }

  /// Declares an input, which the command line binds to a place. With a `source`, it need not.
  template <class T>
  Stream<T> input(std::string name, EventTime<T> time, InputOptions options = {},
                  std::unique_ptr<Source<T>> source = nullptr) {
    if constexpr (detail::is_input_type<T>) {
      return add_input<T>(std::move(name), time, std::move(options), std::move(source));
    } else {
      static_assert(detail::never<T>,
                    "weir: an input's type needs its fields named: add WEIR_RECORD(Type, field, ...) after the struct");
      return Stream<T>({});
    }
  }

  /// The same, where `time` may also be a function of the record, and in place of a source there may be a decoder: a
  /// function of a `const weir::InputMessage&` that returns a record, an optional one or a std::vector of them.
  template <class T, class TimeOf, class Reader = std::nullptr_t>
    requires(!std::is_convertible_v<TimeOf, EventTime<T>> || !std::is_convertible_v<Reader, std::unique_ptr<Source<T>>>)
  Stream<T> input(std::string name, TimeOf time, InputOptions options = {}, Reader reader = nullptr) {
    if constexpr (!detail::is_input_type<T>) {
      static_assert(
          detail::never<T>,
          "weir: an input's type needs its fields named: add WEIR_RECORD(Type, field, ...) after each struct");
    } else if constexpr (!std::is_convertible_v<TimeOf, EventTime<T>> && !detail::TimeFunction<TimeOf, T>) {
      static_assert(detail::never<T>,
                    "weir: an input's time is a weir::Time field, or a function like [](const auto& record) { return "
                    "record.time; }");
    } else if constexpr (!std::is_convertible_v<Reader, std::unique_ptr<Source<T>>> && !detail::DecoderOf<Reader, T>) {
      static_assert(detail::never<T>,
                    "weir: a decoder is a function like [](const weir::InputMessage& message) { return Record{...}; }, "
                    "not mutable");
    } else {
      return add_input<T>(std::move(name), std::move(time), std::move(options), std::move(reader));
    }
    return Stream<T>({});
  }

  /// Declares a lookup table, which the command line binds like an input. `key` is a pointer to a field, or a function
  /// of the row that gives a std::tuple for several. The last row that is read for a key holds for all time.
  template <class Row, class Selector>
  auto lookup(std::string name, Selector key, LookupOptions options = {}) {
    return lookup<Row>(std::move(name), std::move(key), detail::NoVersions{}, std::move(options));
  }

  /// The same, where rows are versions. `since` points to the Time from which each holds, or to an optional one that is
  /// absent for "always".
  template <class Row, class Selector, class Since>
    requires(!std::is_convertible_v<Since, LookupOptions>)
  auto lookup(std::string name, Selector key, Since since, LookupOptions options = {}) {
    if constexpr (!detail::is_input_type<Row> || detail::is_variant<Row> || !detail::is_storable<Row>()) {
      static_assert(detail::never<Row>,
                    "weir: a lookup table's type needs its fields named: add WEIR_RECORD(Type, field, ...) after each "
                    "struct");
    } else if constexpr (!std::is_invocable_v<const Selector&, const Row&>) {
      static_assert(detail::never<Row>,
                    "weir: a lookup table's key is a field like &Row::field, or a function like [](const Row& row) { "
                    "return std::tuple(row.a, row.b); }");
    } else if constexpr (!detail::is_key<detail::KeyPart<Selector, Row>>()) {
      static_assert(detail::never<Row>,
                    "weir: this key cannot be hashed: use text, an integer, an enum, a time or a weir::Decimal, or an "
                    "optional, tuple or WEIR_RECORD of those");
    } else if constexpr (!detail::VersionTime<Since, Row>) {
      static_assert(detail::never<Row>,
                    "weir: a lookup table's time is a field like &Row::since, of the type weir::Time or "
                    "std::optional<weir::Time>");
    } else {
      using Type = detail::LookupTypeOf<Row, Selector, Since>;
      const std::shared_ptr<const detail::LookupType> type(new Type(key, since));
      const std::size_t index = detail::add_lookup(
          graph_, {std::move(name), Type::schema(), std::move(options.columns), type, options.refresh},
          Type::offset_of(key), Type::offset_of(since));
      return Lookup<Row, typename Type::Key>(type, index);
    }
  }

  /// `name` is lower-case letters, digits and `_`.
  Counter counter(std::string name, std::string help);
  Gauge gauge(std::string name, std::string help);
  /// Each of its lines shows `name`, which is letters, digits, `_` and `-`. Each log has its own limit on their rate.
  Log log(const std::string& name);

 private:
  template <class T, class TimeOf, class Reader>
  Stream<T> add_input(std::string name, TimeOf time, InputOptions options, [[maybe_unused]] Reader reader) {
    detail::InputSpec spec{std::move(name),
                           detail::input_schema_of<T>(),
                           std::move(options.columns),
                           options.delay,
                           options.idle,
                           detail::RecordBufferOf<T>::make,
                           nullptr};
    if constexpr (!std::is_convertible_v<Reader, std::unique_ptr<Source<T>>>) {
      spec.schema.decoder = detail::erase_decoder<T>(std::move(reader));
    } else if (std::unique_ptr<Source<T>> source = std::move(reader)) {
      spec.source = detail::adapt_source(
          std::unique_ptr<detail::ErasedSource>(new detail::CustomSource<T>(std::move(source))), spec.schema);
    }
    std::optional<std::size_t> offset;
    if constexpr (!std::is_convertible_v<TimeOf, EventTime<T>>) {
      spec.find_times = detail::erase_time_function<T>(std::move(time));
    } else if (const EventTime<T> field = time; field != nullptr) {
      const T sample{};
      offset = reinterpret_cast<const std::byte*>(&(sample.*field)) - reinterpret_cast<const std::byte*>(&sample);
    }
    detail::set_tags(spec, options.tag, options.tags);
    return Stream<T>(detail::add_input(graph_, std::move(spec), offset));
  }

  template <class T>
  std::optional<T> read(detail::ParamSpec spec) {
    spec.type = detail::parameter_type_name<T>();
    const std::string name = spec.name;
    const std::optional<std::string> text = detail::declare_parameter(graph_, std::move(spec));
    if (!text) return std::nullopt;
    return detail::parse_parameter<T>(name, *text);
  }

  detail::Graph& graph_;
};

/// A job that is not yet built, for `weir::run` and `weir::testing::Harness`.
using JobDefinition = detail::JobDefinition;

/// For a job that is no plugin.
JobDefinition define_job(std::string name, std::function<void(Job&)> build);

/// The job of the `WEIR_JOB` that is linked into this program or plugin.
[[gnu::visibility("hidden")]] JobDefinition this_job();

}  // namespace weir

/// Defines a plugin's one job: `WEIR_JOB(box_office, job) { job.input<Sale>(...)...; }`. Use it outside any namespace.
// NOLINTBEGIN(bugprone-macro-parentheses): `job` is a parameter's name.
#define WEIR_JOB(name, job)                                                                    \
  static void weir_build_job(::weir::Job& job);                                                \
  ::weir::JobDefinition weir::this_job() { return ::weir::define_job(#name, weir_build_job); } \
  extern "C" [[gnu::visibility("default")]] const ::weir::detail::PluginInfo* weir_plugin() {  \
    static constexpr ::weir::detail::PluginInfo info{                                          \
        ::weir::detail::abi_version, WEIR_DETAIL_LIBRARY, #name,                               \
        [](::weir::detail::Graph& graph) { ::weir::this_job().build(graph); }};                \
    return &info;                                                                              \
  }                                                                                            \
  static void weir_build_job(::weir::Job& job)
// NOLINTEND(bugprone-macro-parentheses)
