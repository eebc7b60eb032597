// Each branch is one mistake, with what the compiler must say of it. With no macro defined, the file compiles.
#include <weir/job.hpp>

using namespace std::chrono_literals;

struct Sale {
  weir::Time time;
  std::string show;
  int seat = 0;
  double price = 0;
};
WEIR_RECORD(Sale, time, show, seat, price)

struct Unnamed {
  weir::Time time;
  int count = 0;
};

struct HoldsUnnamed {
  std::vector<Unnamed> items;
};
WEIR_RECORD(HoldsUnnamed, items)

WEIR_JOB(mistakes, job) {
  const auto sales = job.input<Sale>("sales", &Sale::time);
#if defined(MAP_OF_ANOTHER_TYPE)  // map takes a function like
  sales.map([](const Unnamed& other) { return other.count; }).output("out");
#elif defined(MUTABLE_FILTER)             // not mutable
  sales.filter([seen = 0](const Sale&) mutable { return ++seen < 10; }).output("out");
#elif defined(PROCESS_WITHOUT_CONTEXT)    // auto& context
  sales.key_by(&Sale::show).process<int, Sale>("p", [](const Sale&) {}).output("out");
#elif defined(UNNAMED_INPUT)              // add WEIR_RECORD(Type, field, ...)
  job.input<Unnamed>("other", &Unnamed::time).map(&Unnamed::count).output("out");
#elif defined(UNNAMED_STATE)              // add WEIR_RECORD(Type, field, ...)
  sales.key_by(&Sale::show).process<HoldsUnnamed, Sale>("p", [](const Sale&, auto&) {}).output("out");
#elif defined(UNNAMED_OUTPUT)             // add WEIR_RECORD(Type, field, ...)
  sales.map([](const Sale& sale) { return Unnamed{sale.time}; }).output("out");
#elif defined(UNHASHABLE_KEY)             // this key cannot be hashed: use text
  sales.key_by(&Sale::price).window(weir::tumbling(1min)).aggregate("w", weir::count()).output("out");
#elif defined(JOIN_KEYS_DIFFER)           // keys of the same type: convert one
  sales.key_by(&Sale::show).join("j", sales.key_by(&Sale::seat), {.upper = 1min}).output("out");
#elif defined(AGGREGATE_OF_ANOTHER_TYPE)  // aggregates of this stream's record
  sales.window(weir::tumbling(1min)).aggregate("w", weir::sum(&Unnamed::count)).output("out");
#elif defined(TIME_OF_ANOTHER_TYPE)       // an input's time is
  job.input<Sale>("other", &Sale::show).output("out");
#elif defined(DECODER_OF_ANOTHER_TYPE)    // a decoder is a function like
  job.input<Sale>("other", &Sale::time, {}, [](const weir::InputMessage&) { return 1; }).output("out");
#elif defined(ENCODER_WITHOUT_MESSAGE)    // an encoder is a function like
  sales.output("out", {}, [](const Sale& sale) { return sale.show; });
#elif defined(ONLY_WITHOUT_VARIANT)       // is for a stream of std::variant
  sales.only<Sale>().output("out");
#else
  sales.output("out");
#endif
}
