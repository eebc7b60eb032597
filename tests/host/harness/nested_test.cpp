// Nested records, inputs of several types, and a job's own decoder and encoder, as a user meets them.
#include <gmock/gmock.h>

#include <weir/job.hpp>
#include <weir/testing.hpp>

#include "support/nested_records.hpp"

namespace weir::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using weir::testing::Harness;
using namespace std::chrono_literals;

Harness copier_of_orders(const InputOptions& options = {}) {
  return Harness(
      define_job("copy", [options](Job& job) { job.input<FullOrder>("in", &FullOrder::time, options).output("out"); }));
}

/// An order with only these members, besides those that it must have.
std::string order_with(const std::string& members) {
  return R"({"time":1773489600,"status":"paid","corner":[0,0],"wait":"0","lead":"0","serial":0,"share":0,)" + members +
         "}";
}

FullOrder order_read_from(const std::string& members) {
  Harness job = copier_of_orders();
  job.feed_json("in", order_with(members));
  return job.rows<FullOrder>("out").at(0);
}

std::string fault_in(const std::string& members) {
  Harness job = copier_of_orders();
  job.feed_message("in", {.value = order_with(members)});
  return job.json("rejected").at(0);
}

TEST(NestedRecords, EveryKindOfFieldGoesThroughTheHarness) {
  Harness job = copier_of_orders();
  std::vector<FullOrder> orders = full_orders();
  // It follows full ones, so nothing of those may be left in it.
  orders.push_back(empty_order());
  for (const FullOrder& order : orders) job.feed("in", order);
  EXPECT_EQ(job.rows<FullOrder>("out"), orders);
  EXPECT_THAT(job.json("out")[0], AllOf(HasSubstr(R"("status":"on_hold","before":"pending","card.number":)"),
                                        HasSubstr(R"("taxes":[["a.b",0.19],["vat",0]])")));
  job.check_same_on_every_run();
}

TEST(NestedRecords, AreReadAsOtherProgramsWriteThem) {
  EXPECT_EQ(order_read_from(R"("items":null,"voucher":null)"), empty_order());
  EXPECT_EQ(order_read_from(R"("taxes":{"vat":"1.5","vat":2})").taxes, (std::map<std::string, Decimal>{{"vat", 2}}));
  EXPECT_THAT(order_read_from(R"("shelves":{"3":["a"]})").shelves.at(3), ElementsAre("a"));
  EXPECT_EQ(order_read_from(R"("taxes":[{"value":1,"key":"k"}])").taxes.at("k"), 1);
  EXPECT_EQ(order_read_from(R"("items":"[{\"sku\":\"s\",\"quantity\":1,\"price\":2}]")").items.at(0).sku, "s");
  for (const std::string name : {R"("ON_HOLD")", R"("OnHold")", R"("on-hold")", R"("ORDER_STATUS_ON_HOLD")", "7"})
    EXPECT_EQ(order_read_from(R"("before":)" + name).before, OrderStatus::on_hold) << name;
  EXPECT_EQ(order_read_from(R"("payment":{"type":"voucher","number":"1"})").payment.index(), 2U);
}

TEST(NestedRecords, AFaultNamesItsPath) {
  EXPECT_THAT(fault_in(R"("items":[{"quantity":1,"price":1},{"quantity":"many"}])"),
              HasSubstr("field 'items.1.quantity': found 'many', expected a whole number"));
  EXPECT_THAT(fault_in(R"("items":{"sku":"s"})"), HasSubstr("field 'items': found an object, expected a list"));
  EXPECT_THAT(fault_in(R"("voucher":[1])"), HasSubstr("field 'voucher': found a list of 1, expected an object"));
  EXPECT_THAT(fault_in(R"("taxes":{"vat":{}})"),
              HasSubstr("field 'taxes.vat': found an object, expected a single value"));
  EXPECT_THAT(fault_in(R"("seen":["lost"])"),
              HasSubstr("field 'seen.0': found 'lost', expected one of 'paid', 'pending', 'on_hold'"));
  EXPECT_THAT(fault_in(R"("before":2)"), HasSubstr("field 'before': found '2'"));
  EXPECT_THAT(fault_in(R"("corner":[1,2,3])"), HasSubstr("found a list of 3, expected a list of 2"));
  EXPECT_THAT(fault_in(R"("corner":[1])"), HasSubstr("found a list of 1, expected a list of 2"));
  EXPECT_THAT(fault_in(R"("wait":"1500ms")"), HasSubstr("the field's unit can hold"));
  EXPECT_THAT(fault_in(R"("payment":[])"), HasSubstr("one of the field's types"));
  EXPECT_THAT(fault_in(R"("voucher":{"code":"\ud83d"})"), HasSubstr("field 'voucher.code'"));
}

TEST(NestedRecords, ColumnsRenameFieldsAtAnyDepth) {
  Harness job = copier_of_orders({.columns = {{"items", "lines"}, {"items.sku", "product.id"}, {"items.price", ""}}});
  job.feed_json("in", order_with(R"("lines":[{"product":{"id":"s1"},"quantity":2}])"));
  job.feed("in", full_orders()[0]);
  const auto rows = job.rows<FullOrder>("out");
  EXPECT_THAT(rows[0].items, ElementsAre(OrderItem{"s1", 2, 0}));
  EXPECT_EQ(rows[1].items.at(0), (OrderItem{"s1", -2, 0}));
  EXPECT_THAT([] { copier_of_orders({.columns = {{"items.colour", "c"}}}); },
              ThrowsMessage<UsageError>(HasSubstr("no field 'items.colour'")));
}

struct Note {
  Time time;
  Json extra;
};
WEIR_RECORD(Note, time, extra)

TEST(NestedRecords, RawJsonIsKeptAsItIsAndStaysOneValue) {
  Harness job(define_job("copy", [](Job& own) { own.input<Note>("in", &Note::time).output("out"); }));
  for (const std::string extra : {R"(,"extra": {"a": [1.50, "b c"]} )", R"(,"extra":"{}")", ""})
    job.feed_json("in", R"({"time":1773489600)" + extra + "}");
  std::vector<std::string> texts;
  for (const Note& note : job.rows<Note>("out")) texts.push_back(note.extra.text());
  EXPECT_THAT(texts, ElementsAre(R"({"a":[1.50,"b c"]})", R"("{}")", "null"));
  EXPECT_EQ(Json::parse(" [1,\n2] ")->text(), "[1,2]");
  for (const char* wrong : {"", "{", R"(1,"a":2)", "1}{", "a"}) EXPECT_EQ(Json::parse(wrong), std::nullopt) << wrong;
}

struct OrderPlaced {
  Time time;
  Card card;
};
WEIR_RECORD(OrderPlaced, time, card)

struct Refund {
  Time at;
  int amount = 0;
};
WEIR_RECORD(Refund, at, amount)

using ShopEvent = std::variant<OrderPlaced, Refund>;

Time time_of_event(const ShopEvent& event) {
  return event.index() == 0 ? std::get<0>(event).time : std::get<1>(event).at;
}

Harness shop_with(const InputOptions& options) {
  return Harness(define_job("shop", [options](Job& job) {
    const auto events = job.input<ShopEvent>("in", time_of_event, options);
    events.only<OrderPlaced>().output("orders");
    events.only<Refund>().window(tumbling(1min)).aggregate("refunds", sum(&Refund::amount)).output("refunds");
  }));
}

TEST(SeveralTypes, AreToldApartByTheirNamesAndOthersAreSkipped) {
  Harness job = shop_with({.delay = 0s});
  job.feed_json("in", R"({"card":{"number":"1"},"time":1773489600,"type":"order_placed"})");
  job.feed_json("in", R"({"type":"view","time":"never"})");
  job.feed("in", Refund{order_time, 3});
  job.feed("in", ShopEvent(OrderPlaced{order_time + 1min, {"2"}}));
  job.feed_json("in", R"({"type":"REFUND","at":1773489600,"amount":4})");
  job.feed_message("in", {.value = R"({"at":1773489600})"});
  job.feed_message("in", {.value = R"({"type":"Refund","at":1773489600,"amount":"x"})"});
  EXPECT_EQ(job.json("orders").size(), 2U);
  EXPECT_THAT(job.json("refunds"), ElementsAre(HasSubstr(R"("sum_amount":3)")));
  ASSERT_EQ(job.late().size(), 1U);
  EXPECT_THAT(job.late()[0].json, HasSubstr(R"("amount":4)"));
  EXPECT_THAT(job.json("rejected"),
              ElementsAre(HasSubstr("field 'type': found nothing, expected one of 'OrderPlaced', 'Refund'"),
                          HasSubstr("field 'amount': found 'x'")));
  EXPECT_THAT([&] { job.feed("in", Card{}); }, ThrowsMessage<UsageError>(HasSubstr("has no type Card")));
  job.check_same_on_every_run();
}

TEST(SeveralTypes, MayHaveTagsAndColumnsOfTheirOwn) {
  Harness job = shop_with({.columns = {{"time", "@timestamp"}}, .tag = "meta.kind", .tags = {"1", "2"}});
  job.feed_json("in", R"({"meta":{"kind":1},"@timestamp":1773489600})");
  job.feed("in", OrderPlaced{order_time, {"2"}});
  EXPECT_EQ(job.json("orders").size(), 2U);
  EXPECT_THAT([] { shop_with({.tags = {"1"}}); }, ThrowsMessage<UsageError>(HasSubstr("2 types, and 1 tags")));
  EXPECT_THAT([] { copier_of_orders({.tag = "kind"}); }, ThrowsMessage<UsageError>(HasSubstr("std::variant")));
}

TEST(Messages, AListIsSeveralRecordsOfWhichOnlyTheBadAreRejected) {
  Harness job(define_job("copy", [](Job& own) { own.input<Refund>("in", &Refund::at).output("out"); }));
  job.feed_message("in", {.value = R"( [{"at":1773489600,"amount":1},{"amount":2},
                                       {"at":1773489600,"amount":3}])"});
  job.feed_message("in", {.value = "[]"});
  job.feed_message("in", {.value = R"([{"at":1773489600,"amount":4})"});
  EXPECT_THAT(job.json("out"), ElementsAre(HasSubstr(R"("amount":1)"), HasSubstr(R"("amount":3)")));
  EXPECT_THAT(job.json("rejected"), ElementsAre(HasSubstr(R"("text":"{\"amount\":2}")"), HasSubstr("in[0]:3")));
}

struct Visit {
  Time time;
  std::string user;
  std::string card;
};
WEIR_RECORD(Visit, time, user, card)

std::vector<Visit> decode_visits(const InputMessage& message) {
  if (!message.value) return {};
  const Visit visit{message.timestamp.value(), message.key.value_or("nobody"), message.value_as<Card>().number};
  std::vector<Visit> visits(std::stoul(std::string(message.header("copies").value_or("1"))), visit);
  return visits;
}

TEST(Messages, AJobsOwnDecoderSeesAllOfEach) {
  Harness job(define_job("visits", [](Job& own) {
    const auto visits = own.input<Visit>("in", &Visit::time, {.delay = 0s}, decode_visits);
    visits.output("out");
    visits.window(tumbling(1s)).aggregate("count", count()).output("counts");
  }));
  job.feed_message("in", {.key = "u1",
                          .value = R"({"number":"1"})",
                          .headers = {{"copies", "9"}, {"copies", "3"}},
                          .timestamp = order_time + 1s});
  job.feed_message("in", {.key = "u1", .timestamp = order_time});
  job.feed_message("in", {.value = R"({"number":"2"})", .timestamp = order_time});
  job.feed_message("in", {.value = std::string("\0\xFF", 2), .timestamp = order_time});
  job.feed_message("in", {.value = "{}", .headers = {{"copies", "many"}}, .timestamp = order_time});
  job.feed_message("in", {.value = "[{},{}]", .timestamp = order_time});
  job.feed("in", Visit{order_time + 1s, "fed", "3"});
  std::string seen;
  for (const Visit& visit : job.rows<Visit>("out")) seen += visit.user + ':' + visit.card + ' ';
  EXPECT_EQ(seen, "u1:1 u1:1 u1:1 nobody:2 fed:3 ");
  EXPECT_THAT(job.json("rejected"),
              ElementsAre(HasSubstr(R"("text":"base64:AP8=")"), HasSubstr("the job's decoder refused it: stoul"),
                          HasSubstr("expected one")));
  EXPECT_EQ(job.late().at(0).json, R"({"time":"2026-03-14T12:00:00.000Z","user":"nobody","card":"2"})");
  job.check_same_on_every_run();
}

TEST(Messages, AJobsOwnEncoderChangesWhatWeirWouldWrite) {
  Harness job(define_job("visits", [](Job& own) {
    own.input<Visit>("in", &Visit::time).output("out", {.key = {"user"}}, [](const Visit& visit, Message& message) {
      if (visit.card.empty()) return message.value.reset();
      message.headers.emplace_back("card", visit.card);
      message.timestamp = visit.time;
    });
  }));
  job.feed("in", Visit{order_time, "u1", "1"});
  job.feed("in", Visit{order_time, "u2", ""});
  EXPECT_THAT(job.messages("out"),
              ElementsAre(Message{"u1", job.json("out")[0], {{"card", "1"}}, order_time}, Message{.key = "u2"}));
}

}  // namespace
}  // namespace weir::test
