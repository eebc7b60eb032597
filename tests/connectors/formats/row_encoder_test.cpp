#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

#include "format_rig.hpp"
#include "weir/detail/nested_type_of.hpp"
#include "weir/internal/field_access.hpp"

namespace weir::test {
namespace {

using detail::FieldType;

using OptionalPair = std::optional<std::pair<int, std::string>>;

struct EveryType {
  std::string text;
  std::optional<std::string> note;
  Time time;
  std::optional<Time> until;
  std::int8_t tiny = 0;
  std::int64_t whole = 0;
  std::optional<std::uint64_t> huge;
  Decimal amount;
  std::optional<Decimal> change_of_amount;
  double ratio = 0;
  std::optional<float> share;
  bool flag = false;
  Duration wait{};
  Change change = Change::result;
  OptionalPair list;
};

std::vector<detail::Field> fields_of_every_type() {
  return {{"text", FieldType::text, false, offsetof(EveryType, text)},
          {"a \"note\", with a name longer than any other", FieldType::text, true, offsetof(EveryType, note)},
          {"note", FieldType::text, true, offsetof(EveryType, note)},
          {"time", FieldType::time, false, offsetof(EveryType, time)},
          {"until", FieldType::time, true, offsetof(EveryType, until)},
          {"tiny", FieldType::int8, false, offsetof(EveryType, tiny)},
          {"whole", FieldType::int64, false, offsetof(EveryType, whole)},
          {"huge", FieldType::uint64, true, offsetof(EveryType, huge)},
          {"amount", FieldType::decimal, false, offsetof(EveryType, amount)},
          {"the_name_that_fills_a_prefix", FieldType::decimal, true, offsetof(EveryType, change_of_amount)},
          {"ratio", FieldType::float64, false, offsetof(EveryType, ratio)},
          {"share", FieldType::float32, true, offsetof(EveryType, share)},
          {"flag", FieldType::boolean, false, offsetof(EveryType, flag)},
          {"wait", FieldType::duration, false, offsetof(EveryType, wait)},
          {"change", FieldType::change, false, offsetof(EveryType, change)},
          {"list", FieldType::json, false, offsetof(EveryType, list), detail::nested_type_of<OptionalPair>}};
}

/// Of any length up to beyond a line's, and with at most one odd character, so that each place in it is tried.
std::string random_cell_text(std::mt19937_64& random) {
  static const std::vector<std::string> odd{"\"", ",", ";", "\t",   "\n",   "\r",   "\\",  " ",
                                            "=",  "@", "é", "\xFF", "\x1F", "\x7F", {'\0'}};
  std::string text(random() % (random() % 8 == 0 ? 1100 : 40), 'a');
  if (random() % 2 == 0) text.insert(random() % (text.size() + 1), any_of(random, odd));
  return text;
}

EveryType random_row(std::mt19937_64& random) {
  const auto number = [&] { return static_cast<std::int64_t>(random()) >> (random() % 64); };
  const auto maybe = [&](auto value) { return random() % 3 == 0 ? std::nullopt : std::optional(value); };
  constexpr std::array ratios{0.1, -1.7976931348623157e308, std::numeric_limits<double>::infinity(),
                              std::numeric_limits<double>::quiet_NaN()};
  return {.text = random_cell_text(random),
          .note = maybe(random_cell_text(random)),
          .time = Time(Duration(1'773'489'600'000'000 + static_cast<std::int64_t>(random() % 3) * 30'000'001'000)),
          .until = maybe(Time(Duration(number()))),
          .tiny = static_cast<std::int8_t>(random()),
          .whole = number(),
          .huge = maybe(std::uint64_t{random()}),
          .amount = Decimal::from_units(Decimal::Units{number()} * 10'000'000),
          .change_of_amount = maybe(Decimal::from_units(Decimal::Units{number()} * number())),
          .ratio = ratios[random() % ratios.size()],
          .share = maybe(std::bit_cast<float>(static_cast<std::uint32_t>(random()))),
          .flag = random() % 2 == 0,
          .wait = Duration(number() / 2),
          .change = static_cast<Change>(random() % 3),
          .list = random() % 2 == 0 ? OptionalPair() : std::pair(1, random_cell_text(random))};
}

/// The rules one character at a time. No text here is a signed number.
std::string plain_csv_row(const detail::Schema& schema, const void* row, char separator) {
  std::string line;
  for (const detail::Field& field : schema.fields) {
    if (&field != schema.fields.data()) line += separator;
    std::string text;
    append_field_text(field, row, text);
    if (field.type != FieldType::text && field.type != FieldType::json) {
      line += text;
      continue;
    }
    const bool quoted = text.find_first_of(std::string{separator} + "\"\n\r;\t") != std::string::npos;
    if (quoted) line += '"';
    if (text.find_first_of("=@\t\r") == 0) line += '\'';
    for (const char byte : text) line.append(byte == '"' ? 2 : 1, byte);
    if (quoted) line += '"';
  }
  return line.empty() ? "\"\"" : line;
}

TEST(RowEncoder, WritesBatchesAndSingleRowsAsThePlainRulesDo) {
  const std::vector<detail::Field> fields = fields_of_every_type();
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937_64 random(seed);
    detail::Schema schema;
    schema.stride = sizeof(EveryType);
    for (std::size_t count = random() % (seed % 2 == 0 ? 3 : 40); count > 0; --count) {
      schema.fields.push_back(fields[random() % fields.size()]);
    }
    const std::string_view format = std::array{"csv", "tsv", "jsonl"}[seed % 3];
    const auto encoder = row_encoder(format, schema);
    std::vector<EveryType> rows(random() % 100);
    std::string expected = "before";
    std::string singly = expected;
    std::string batch = expected;
    for (EveryType& row : rows) {
      row = random_row(random);
      if (format == "jsonl") {
        append_json_record(schema, &row, expected);
      } else {
        expected += plain_csv_row(schema, &row, format == "csv" ? ',' : '\t');
      }
      expected += '\n';
      encoder->append(&row, singly);
      singly += '\n';
    }
    encoder->append_batch(rows.data(), rows.size(), batch);
    ASSERT_EQ(singly, expected) << "seed " << seed;
    ASSERT_EQ(batch, expected) << "seed " << seed;
  }
}

TEST(RowEncoder, WritesLinesOfEveryLengthAroundItsLimit) {
  const detail::Schema schema = priced_sale_schema("time", "city", "the_name_that_fills_a_prefix");
  std::vector<PricedSale> sales;
  std::string expected;
  for (std::size_t size = 850; size < 1100; ++size) {
    sales.push_back({{}, std::string(size, 'x'), Decimal::from_units(-(Decimal::Units{1} << 126) - 1)});
    append_json_record(schema, &sales.back(), expected);
    expected += '\n';
  }
  std::string batch;
  row_encoder("jsonl", schema)->append_batch(sales.data(), sales.size(), batch);
  EXPECT_EQ(batch, expected);
}

TEST(RowEncoder, KeepsFormulasAsText) {
  const auto cell = [](const std::string& city, const std::string& formulas = "guard") {
    detail::Schema schema = priced_sale_schema();
    schema.fields = {schema.fields[1]};
    const PricedSale sale{{}, city, {}};
    std::string line;
    row_encoder("csv", schema, {{"formulas", formulas}})->append(&sale, line);
    return line;
  };
  for (const std::string formula : {"=1+1", "@a", "+a", "-1+1", " =1"}) EXPECT_EQ(cell(formula), "'" + formula);
  for (const std::string plain : {"-1.5", "-", "+2e-3", "a=b"}) EXPECT_EQ(cell(plain), plain);
  EXPECT_EQ(cell("=a,\"b\""), "\"'=a,\"\"b\"\"\"");
  EXPECT_EQ(cell("=1+1", "keep"), "=1+1");
  EXPECT_EQ(cell(""), "\"\"");
}

}  // namespace
}  // namespace weir::test
