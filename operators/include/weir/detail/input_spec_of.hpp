// Erases the types of what a job says of an input: its records, their event time and its own decoder.
#pragma once

#include <functional>
#include <variant>

#include "weir/detail/custom_source.hpp"
#include "weir/message.hpp"

namespace weir::detail {

template <class T>
inline constexpr bool is_input_type = RecordType<T> && !std::is_same_v<T, Json>;
template <class... Choices>
inline constexpr bool is_input_type<std::variant<Choices...>> = (RecordType<Choices> && ...);

template <class T>
Schema input_schema_of() {
  const T sample{};
  SchemaBuilder builder(&sample, sizeof sample);
  builder.add("", sample);
  return builder.take();
}

/// A function of a variant itself, as opposed to one that can be called with each of its types.
template <class Function, class T>
concept TakesWholeRecord = !is_variant<T> || std::is_pointer_v<Function> || requires { &Function::operator(); };

template <class Function, class T>
inline constexpr bool gives_time_of_each = false;
template <class Function, class... Choices>
inline constexpr bool gives_time_of_each<Function, std::variant<Choices...>> =
    (std::is_invocable_r_v<Time, const Function&, const Choices&> && ...);

template <class Function, class T>
concept TimeFunction = (TakesWholeRecord<Function, T> && std::is_invocable_r_v<Time, const Function&, const T&>) ||
                       (!TakesWholeRecord<Function, T> && gives_time_of_each<Function, T>);

template <class T, class Function>
auto erase_time_function(Function time_of) {
  return [time_of = std::move(time_of)](const std::byte* first, std::size_t count, Time* times) {
    const T* const records = reinterpret_cast<const T*>(first);
    for (std::size_t index = 0; index < count; ++index) {
      if constexpr (TakesWholeRecord<Function, T>) {
        times[index] = std::invoke(time_of, records[index]);
      } else {
        times[index] = std::visit([&](const auto& choice) -> Time { return time_of(choice); }, records[index]);
      }
    }
  };
}

template <class Result, class T>
concept DecodedRecords = std::is_convertible_v<Result, std::optional<T>> || std::is_same_v<Result, std::vector<T>>;

template <class Function, class T>
concept DecoderOf = requires(const Function& decoder, const InputMessage& message) {
  { decoder(message) } -> DecodedRecords<T>;
};

template <class T, class Function>
auto erase_decoder(Function decoder) {
  return [decoder = std::move(decoder)](const InputMessage& message, const NextRecord& next) {
    if constexpr (std::is_same_v<decltype(decoder(message)), std::vector<T>>) {
      for (T& record : decoder(message)) *static_cast<T*>(next()) = std::move(record);
    } else if (std::optional<T> record = decoder(message)) {
      *static_cast<T*>(next()) = std::move(*record);
    }
  };
}

}  // namespace weir::detail
